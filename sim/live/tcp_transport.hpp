// TCP transport of live mode. Boost.Asio is confined to its implementation file.
#pragma once

#include <functional>
#include <memory>

#include "sim/live/frame.hpp"

namespace meshgrad::live {

/// Reads the steady clock, which all processes on the machine share.
Nanoseconds get_steady_time();

/// Timeouts are counted in ticks, so they do not advance while the process is suspended.
inline constexpr Nanoseconds kTickInterval = 100 * kMillisecond;

/// The event loop of one process: loopback TCP connections, identified by integers, and timers.
class TcpTransport {
 public:
  /// Callbacks, invoked on the thread that calls `run`.
  class Handler {
   public:
    virtual ~Handler() = default;

    /// Called after a connection presents a valid token. Return false to close it. Connections
    /// with an invalid token are closed without this callback.
    virtual bool on_hello(int connection_id, const Header& hello) = 0;
    virtual void on_frame(int connection_id, const Frame& frame) = 0;
    /// Reading stops, but the socket stays open so the peer reports no second, misleading error.
    virtual void on_peer_error(int connection_id, PeerError error) = 0;
    virtual void on_tick() = 0;
    virtual void on_timer() {}
  };

  /// Listens on an ephemeral port. Frames of more than `max_frame_values` doubles are rejected.
  static std::unique_ptr<TcpTransport> create(Handler& handler, const AuthToken& token,
                                              std::size_t max_frame_values);
  virtual ~TcpTransport() = default;

  virtual int port() const = 0;
  /// Also closes all unauthenticated connections.
  virtual void stop_listening() = 0;
  /// Connects to `port`, sends a hello frame as `agent` and returns the connection id.
  virtual int connect(int port, int agent) = 0;
  /// Never blocks. Frames that one callback sends on a connection are coalesced into one write.
  virtual void send(int connection_id, const Header& header, BufferSequence buffers = {}) = 0;
  /// Starts no write before steady-clock time `until`.
  virtual void defer_writes(Nanoseconds until) = 0;
  /// Calls Handler::on_timer at steady-clock time `time`, replacing any pending timer.
  virtual void set_timer(Nanoseconds time) = 0;

  /// Runs the event loop until `stop` is called or the handler throws.
  virtual void run() = 0;
  // `stop` and `post` are thread-safe.
  virtual void stop() = 0;
  virtual void post(std::function<void()> action) = 0;
};

}  // namespace meshgrad::live
