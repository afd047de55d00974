#include "sim/live/tcp_transport.hpp"

#include <fmt/format.h>

#include <utility>  // Asio 1.74 needs it first

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <chrono>
#include <deque>
#include <optional>

namespace meshgrad::live {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

tcp::endpoint make_loopback_endpoint(int port) {
  return {asio::ip::address_v4::loopback(), static_cast<unsigned short>(port)};
}

std::chrono::steady_clock::time_point to_time_point(Nanoseconds time) {
  return std::chrono::steady_clock::time_point(std::chrono::nanoseconds(time));
}

struct Connection {
  static constexpr int kUnauthenticated = -1;

  explicit Connection(tcp::socket open_socket) : socket(std::move(open_socket)) {}

  /// Zero linger resets on close, so a long study does not exhaust ports with TIME_WAIT sockets.
  void configure() {
    error_code ignored_error;
    socket.set_option(tcp::no_delay(true), ignored_error);
    socket.set_option(tcp::socket::linger(true, 0), ignored_error);
  }

  tcp::socket socket;
  int id = kUnauthenticated;
  std::vector<std::byte> input = std::vector<std::byte>(4096);
  std::size_t input_size = 0;
  std::vector<std::byte> queued_output;
  std::vector<std::byte> active_output;
  bool is_writing = false;  ///< also true while connecting, and permanently after a write error
};
using ConnectionPtr = std::shared_ptr<Connection>;

class AsioTransport final : public TcpTransport {
 public:
  AsioTransport(Handler& handler, const AuthToken& token, std::size_t max_frame_values)
      : handler_(handler), token_(token), max_frame_values_(max_frame_values) {
    start_accept();
    schedule_tick();
  }

  int port() const override { return port_; }

  void stop_listening() override {
    acceptor_.close();
    while (!unauthenticated_.empty()) close_connection(unauthenticated_.front());
  }

  int connect(int remote_port, int agent) override {
    const ConnectionPtr connection =
        std::make_shared<Connection>(tcp::socket(io_context_, tcp::v4()));
    connection->configure();
    connection->id = static_cast<int>(connections_.size());
    connection->is_writing = true;
    connections_.push_back(connection);
    send(connection->id, {FrameKind::hello, agent, port_}, {token_.values});
    connection->socket.async_connect(
        make_loopback_endpoint(remote_port), [this, connection](error_code error) {
          if (error) return handler_.on_peer_error(connection->id, PeerError::disconnected);
          start_write(connection);
          start_read(connection);
        });
    return connection->id;
  }

  void send(int connection_id, const Header& header, BufferSequence buffers) override {
    const ConnectionPtr& connection = connections_[connection_id];
    encode_frame(header, buffers, connection->queued_output);
    if (std::exchange(connection->is_writing, true)) return;
    if (pending_writes_.empty()) asio::post(io_context_, [this] { flush_writes(); });
    pending_writes_.push_back(connection);
  }

  void defer_writes(Nanoseconds until) override {
    is_deferring_ = true;
    deferral_timer_.expires_at(to_time_point(until));
    deferral_timer_.async_wait([this](error_code canceled) {
      is_deferring_ = static_cast<bool>(canceled);
      flush_writes();
    });
  }

  void set_timer(Nanoseconds time) override {
    if (std::exchange(timer_expiry_, time) == time) return;
    timer_.expires_at(to_time_point(time));
    timer_.async_wait([this](error_code canceled) {
      if (canceled) return;
      timer_expiry_.reset();
      handler_.on_timer();
    });
  }

  void run() override { io_context_.run(); }
  void stop() override { io_context_.stop(); }
  void post(std::function<void()> action) override { asio::post(io_context_, std::move(action)); }

 private:
  void schedule_tick() {
    tick_timer_.expires_after(std::chrono::nanoseconds(kTickInterval));
    tick_timer_.async_wait([this](error_code) {
      schedule_tick();
      handler_.on_tick();
    });
  }

  /// The run's processes authenticate at once, so the oldest unauthenticated connection is evicted.
  void start_accept() {
    constexpr std::size_t kMaxUnauthenticated = 512;
    acceptor_.async_accept([this](error_code error, tcp::socket socket) {
      if (!acceptor_.is_open()) return;
      if (error) {
        throw std::runtime_error(
            fmt::format("cannot accept a connection: {}. Use a smaller graph, or raise ulimit -n.",
                        error.message()));
      }
      if (unauthenticated_.size() == kMaxUnauthenticated)
        close_connection(unauthenticated_.front());
      unauthenticated_.push_back(std::make_shared<Connection>(std::move(socket)));
      unauthenticated_.back()->configure();
      start_read(unauthenticated_.back());
      start_accept();
    });
  }

  void close_connection(const ConnectionPtr& connection) {
    connection->socket.close();
    std::erase(unauthenticated_, ConnectionPtr(connection));
  }

  void authenticate(const ConnectionPtr& connection, const Frame& hello) {
    if (!token_.matches_hello(hello)) return close_connection(connection);
    std::erase(unauthenticated_, connection);
    connection->id = static_cast<int>(connections_.size());
    connections_.push_back(connection);
    if (!handler_.on_hello(connection->id, hello.header)) close_connection(connection);
  }

  void handle_error(const ConnectionPtr& connection, PeerError error) {
    if (connection->id == Connection::kUnauthenticated) return close_connection(connection);
    handler_.on_peer_error(connection->id, error);
  }

  void start_read(const ConnectionPtr& connection) {
    connection->socket.async_read_some(
        asio::buffer(connection->input) + connection->input_size,
        [this, connection](error_code error, std::size_t byte_count) {
          if (error) return handle_error(connection, PeerError::disconnected);
          connection->input_size += byte_count;
          process_frames(connection);
        });
  }

  void process_frames(const ConnectionPtr& connection) {
    std::vector<std::byte>& input = connection->input;
    for (auto remaining = std::span(input).first(connection->input_size);
         connection->socket.is_open();) {
      const bool is_authenticated = connection->id != Connection::kUnauthenticated;
      const DecodeResult result =
          decode_frame(remaining, is_authenticated ? max_frame_values_ : token_.values.size());
      switch (result.status) {
        case DecodeResult::Status::malformed:
          return handle_error(connection, PeerError::malformed);
        case DecodeResult::Status::oversized:
          return handle_error(connection, PeerError::oversized);
        case DecodeResult::Status::incomplete:
          if (remaining.data() != input.data())
            std::copy(remaining.begin(), remaining.end(), input.begin());
          connection->input_size = remaining.size();
          input.resize(std::max(input.size(), result.byte_count));
          return start_read(connection);
        case DecodeResult::Status::complete:
          is_authenticated ? handler_.on_frame(connection->id, result.frame)
                           : authenticate(connection, result.frame);
          remaining = remaining.subspan(result.byte_count);
      }
    }
  }

  void flush_writes() {
    if (is_deferring_) return;
    for (const ConnectionPtr& connection : pending_writes_) start_write(connection);
    pending_writes_.clear();
  }

  /// Write errors are ignored here: the pending read on the same connection reports the failure.
  void start_write(const ConnectionPtr& connection) {
    connection->active_output.clear();
    std::swap(connection->active_output, connection->queued_output);
    connection->is_writing = !connection->active_output.empty();
    if (!connection->is_writing) return;
    asio::async_write(connection->socket, asio::buffer(connection->active_output),
                      [this, connection](error_code error, std::size_t) {
                        if (!error) start_write(connection);
                      });
  }

  asio::io_context io_context_{1};
  Handler& handler_;
  AuthToken token_;
  std::size_t max_frame_values_;
  tcp::acceptor acceptor_{io_context_, make_loopback_endpoint(0), /*reuse_addr=*/false};
  asio::steady_timer tick_timer_{io_context_};
  asio::steady_timer timer_{io_context_};
  std::optional<Nanoseconds> timer_expiry_;
  asio::steady_timer deferral_timer_{io_context_};
  bool is_deferring_ = false;
  std::vector<ConnectionPtr> connections_;
  std::vector<ConnectionPtr> pending_writes_;
  std::deque<ConnectionPtr> unauthenticated_;
  int port_ = acceptor_.local_endpoint().port();
};

}  // namespace

Nanoseconds get_steady_time() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::unique_ptr<TcpTransport> TcpTransport::create(Handler& handler, const AuthToken& token,
                                                   std::size_t max_frame_values) {
  return std::make_unique<AsioTransport>(handler, token, max_frame_values);
}

}  // namespace meshgrad::live
