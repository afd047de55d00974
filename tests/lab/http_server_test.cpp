#include "sim/lab/http_server.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "tests/support/helpers.hpp"

namespace meshgrad::testing {
namespace {

HttpResponse echo_request(const HttpRequest& request) {
  return {200, fmt::format("{} {} {} {} {}", request.method, request.target, request.host,
                           request.origin.value_or("-"), request.body)};
}

/// Serves echo_request in a child process.
class EchoServer {
 public:
  EchoServer() {
    std::array<int, 2> fds{};
    REQUIRE(pipe(fds.data()) == 0);
    pid_ = fork();
    REQUIRE(pid_ >= 0);
    if (pid_ == 0) {
      alarm(60);  // ends the child if the test process dies
      const auto send_port = [&](int bound_port) {
        if (write(fds[1], &bound_port, sizeof bound_port) < 0) _exit(1);
      };
      _exit(serve_http(0, send_port, echo_request).value());
    }
    close(fds[1]);
    REQUIRE(read(fds[0], &port, sizeof port) > 0);
    close(fds[0]);
  }
  EchoServer(const EchoServer&) = delete;
  EchoServer& operator=(const EchoServer&) = delete;
  ~EchoServer() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  /// Returns all bytes that the server sends before it closes the connection.
  std::string send_request(std::string_view request) const {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(static_cast<std::uint16_t>(port));
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
    CHECK(write(fd, request.data(), request.size()) == std::ssize(request));
    std::string response;
    std::array<char, 4096> buffer{};
    for (ssize_t size = 0; (size = read(fd, buffer.data(), buffer.size())) > 0;)
      response.append(buffer.data(), size);
    close(fd);
    return response;
  }

  int port = 0;

 private:
  pid_t pid_;
};

}  // namespace

TEST_SUITE_BEGIN("lab");

TEST_CASE("the HTTP server passes a request to the handler and frames its response") {
  const std::string response = EchoServer().send_request(
      "POST /run HTTP/1.1\r\nHost: h\r\nOrigin: o\r\nContent-Length: 4\r\n\r\nbody");
  CHECK(response.starts_with("HTTP/1.1 200 OK\r\n"));
  CHECK(response.contains("\r\nContent-Length: 18\r\n"));
  CHECK(response.contains("\r\nX-Content-Type-Options: nosniff\r\n"));
  CHECK(response.ends_with("\r\n\r\nPOST /run h o body"));
}

TEST_CASE("the HTTP server rejects malformed and oversized requests") {
  const EchoServer server;
  CHECK(server.send_request("no request line\r\n\r\n").starts_with("HTTP/1.1 400 "));
  CHECK(server.send_request("POST / HTTP/1.1\r\nContent-Length: 65537\r\n\r\n")
            .starts_with("HTTP/1.1 413 "));
  CHECK(server.send_request("GET / HTTP/1.1\r\nX: " + std::string(9000, 'x') + "\r\n\r\n")
            .starts_with("HTTP/1.1 413 "));
}

TEST_CASE("serve_http returns an error if the port is in use") {
  const EchoServer server;
  const auto on_listening = [](int /*port*/) { FAIL("the port was bound twice"); };
  CHECK(serve_http(server.port, on_listening, echo_request).value() == EADDRINUSE);
}

TEST_SUITE_END();

}  // namespace meshgrad::testing
