#include "sim/lab/http_server.hpp"

#include <fmt/format.h>

#include <utility>  // Asio 1.74 uses std::exchange without including this

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/status.hpp>
#include <boost/beast/http/string_body.hpp>

namespace meshgrad {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

constexpr int kMaxConnections = 64;
constexpr std::size_t kMaxHeaderBytes = 8'192;
constexpr std::size_t kMaxBodyBytes = 65'536;
constexpr std::chrono::seconds kIoTimeout{10};

/// Serves one request, then closes.
class HttpConnection : public std::enable_shared_from_this<HttpConnection> {
 public:
  HttpConnection(tcp::socket socket, const HttpHandler& handler, int& connection_count)
      : socket_(std::move(socket)),
        timer_(socket_.get_executor()),
        handler_(handler),
        connection_count_(++connection_count) {
    parser_.header_limit(kMaxHeaderBytes);
    parser_.body_limit(kMaxBodyBytes);
  }
  HttpConnection(const HttpConnection&) = delete;
  HttpConnection& operator=(const HttpConnection&) = delete;
  ~HttpConnection() { --connection_count_; }

  void read_request() {
    start_timeout();
    http::async_read(
        socket_, buffer_, parser_,
        [self = shared_from_this()](error_code error, std::size_t) { self->on_read(error); });
  }

 private:
  void start_timeout() {
    timer_.expires_after(kIoTimeout);
    timer_.async_wait([weak = weak_from_this()](error_code error) {
      const std::shared_ptr<HttpConnection> self = weak.lock();
      if (self && !error && self->timer_.expiry() <= std::chrono::steady_clock::now())
        self->socket_.close(error);
    });
  }

  void on_read(error_code error) {
    if (error == http::error::body_limit || error == http::error::header_limit)
      return write_response({413, "The request exceeds the size limit."});
    if (error) return write_response({400, "Malformed HTTP request."});
    const http::request<http::string_body>& message = parser_.get();
    HttpRequest request{std::string(message.method_string()),
                        std::string(message.target()),
                        std::string(message[http::field::host]),
                        std::nullopt,
                        std::string(message[http::field::content_type]),
                        message.body()};
    if (message.count(http::field::origin) > 0)
      request.origin = std::string(message[http::field::origin]);
    write_response(handler_(request));
  }

  /// Formats the response directly, because Beast's serializer is slow to compile.
  void write_response(const HttpResponse& response) {
    response_ = fmt::format(
        "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: close\r\n"
        "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n"
        "Content-Security-Policy: frame-ancestors 'none'\r\n\r\n{}",
        response.status, std::string(http::obsolete_reason(http::int_to_status(response.status))),
        response.content_type, response.body.size(), response.body);
    start_timeout();
    asio::async_write(socket_, asio::buffer(response_),
                      [self = shared_from_this()](error_code error, std::size_t) {
                        self->socket_.shutdown(tcp::socket::shutdown_send, error);
                        self->drain_input();
                      });
  }

  /// Discards input until EOF. Closing with unread bytes sends RST, which can drop the response.
  void drain_input() {
    buffer_.clear();
    socket_.async_read_some(buffer_.prepare(kMaxHeaderBytes),
                            [self = shared_from_this()](error_code error, std::size_t) {
                              if (!error) self->drain_input();
                            });
  }

  tcp::socket socket_;
  asio::steady_timer timer_;
  const HttpHandler& handler_;
  int& connection_count_;
  boost::beast::flat_buffer buffer_{kMaxHeaderBytes + kMaxBodyBytes};
  http::request_parser<http::string_body> parser_;
  std::string response_;
};

}  // namespace

std::error_code serve_http(int port, const std::function<void(int)>& on_listening,
                           const HttpHandler& handler) {
  int connection_count = 0;
  asio::io_context context(1);
  tcp::acceptor acceptor(context);
  try {
    acceptor = tcp::acceptor(context, tcp::endpoint(asio::ip::address_v4::loopback(), port));
  } catch (const boost::system::system_error& error) {
    return error.code();
  }
  on_listening(acceptor.local_endpoint().port());
  const std::function<void(error_code, tcp::socket)> on_accept = [&](error_code error,
                                                                     tcp::socket socket) {
    if (!error && connection_count < kMaxConnections) {
      socket.set_option(tcp::no_delay(true), error);
      std::make_shared<HttpConnection>(std::move(socket), handler, connection_count)
          ->read_request();
    }
    acceptor.async_accept(on_accept);
  };
  acceptor.async_accept(on_accept);
  context.run();
  return {};
}

}  // namespace meshgrad
