// A minimal HTTP server. Boost.Beast is confined to http_server.cpp.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <system_error>

namespace meshgrad {

struct HttpRequest {
  std::string method;
  std::string target;
  std::string host;
  std::optional<std::string> origin{};
  std::string content_type{};
  std::string body{};
};

struct HttpResponse {
  int status;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
};

using HttpHandler = std::function<HttpResponse(const HttpRequest&)>;

/// Listens on 127.0.0.1, passes the bound port to `on_listening`, and then handles requests one at
/// a time until the process exits. Returns only if binding fails. Port 0 selects an ephemeral port.
/// Limits per request: 8 kB header, 64 kB body, 10 s read timeout.
std::error_code serve_http(int port, const std::function<void(int)>& on_listening,
                           const HttpHandler& handler);

}  // namespace meshgrad
