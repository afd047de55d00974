#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "sim/live/agent_process.hpp"
#include "sim/live/tcp_transport.hpp"

namespace meshgrad::live {

/// The connections of one agent, one per link. Reports readiness and neighbor failures to the
/// coordinator. The agent keeps running after a failure, so that it is not reported as failed too.
class PeerConnections {
 public:
  PeerConnections(const AgentProcessConfig& config, TcpTransport& transport, int control_id)
      : config_(config),
        adjacency_(config.context.index_map.adjacency()),
        transport_(transport),
        control_id_(control_id),
        senders_(adjacency_.get_senders(config.agent)),
        pending_senders_(senders_.begin(), senders_.end()) {
    report_if_ready();
  }

  /// The coordinator sends addresses in link order, so outgoing_ is in link order too.
  void connect_peer(int receiver, int port) {
    outgoing_.push_back(transport_.connect(port, config_.agent));
    connections_.emplace(outgoing_.back(), PeerConnection{receiver});
    report_if_ready();
  }

  bool accept_peer(int connection_id, const Header& hello) {
    if (std::erase(pending_senders_, hello.agent) == 0) return false;
    const auto sender = std::ranges::find(senders_, hello.agent) - senders_.begin();
    connections_.emplace(connection_id, PeerConnection{hello.agent, static_cast<int>(sender)});
    report_if_ready();
    return true;
  }

  /// The connect timeout starts with the first address, since senders cannot connect before that.
  void on_tick() {
    if (pending_senders_.empty() || outgoing_.empty()) return;
    if ((wait_time_ += kTickInterval) > config_.peer_timeout)
      report_peer_error(pending_senders_.front(), PeerError::connect_timeout);
  }

  int get_sender(int index) const { return senders_[index]; }
  int get_outgoing_connection(int link) const {
    return outgoing_[link - adjacency_.first_link[config_.agent]];
  }

  /// Returns the sender's in-neighbor index if `frame` is a valid message; else reports an error.
  std::optional<int> check_message(int connection_id, const Frame& frame) {
    PeerConnection& connection = connections_.at(connection_id);
    if (frame.header.kind == FrameKind::message && connection.sender_index &&
        std::exchange(connection.last_round, frame.header.value) < frame.header.value) {
      return connection.sender_index;
    }
    report_peer_error(connection.agent, PeerError::malformed);
    return std::nullopt;
  }

  void report_peer_error(int agent, PeerError error) {
    transport_.send(control_id_, {FrameKind::peer_error, agent, static_cast<int>(error)});
  }

  void report_connection_error(int connection_id, PeerError error) {
    report_peer_error(connections_.at(connection_id).agent, error);
  }

 private:
  struct PeerConnection {
    int agent;
    std::optional<int> sender_index{};  ///< in-neighbor index; only for incoming connections
    std::int64_t last_round = -1;
  };

  void report_if_ready() {
    if (!pending_senders_.empty() || std::ssize(outgoing_) < adjacency_.out_degree(config_.agent))
      return;
    transport_.stop_listening();
    transport_.send(control_id_, {FrameKind::ready});
  }

  const AgentProcessConfig& config_;
  const CsrAdjacency& adjacency_;
  TcpTransport& transport_;
  int control_id_;
  std::span<const int> senders_;
  std::vector<int> pending_senders_;  ///< senders that have not connected yet
  std::vector<int> outgoing_;
  std::map<int, PeerConnection> connections_;
  Nanoseconds wait_time_ = 0;
};

}  // namespace meshgrad::live
