#pragma once

#include <sys/wait.h>

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <map>
#include <mutex>
#include <thread>

#include "sim/live/agent_process.hpp"
#include "sim/live/child_process_group.hpp"
#include "sim/live/tcp_transport.hpp"

namespace meshgrad::live {

/// Telemetry from an agent: a `sent`, `computing`, `missing` or `finished` frame.
struct AgentEvent {
  int agent;
  Header header;
  std::vector<double> values;
};

/// Server side of the agents' control connections. Starts the processes, distributes addresses,
/// implements the barrier and monitors heartbeats. It runs on its own thread, so that agents do not
/// wait while metrics are computed.
class Coordinator : private TcpTransport::Handler {
 public:
  /// Agents pause after `iteration_limit` iterations until set_iteration_limit raises the limit.
  Coordinator(AgentProcessConfig config,
              const std::function<void(const AgentProcessConfig&)>& agent_main,
              std::int64_t iteration_limit)
      : topology_(config.execution.rule.topology()),
        peer_timeout_(config.peer_timeout),
        max_frame_values_(config.max_frame_values),
        transport_(TcpTransport::create(*this, config.token, max_frame_values_)),
        agents_(topology_.agent_count()),
        iteration_limit_(iteration_limit) {
    config.coordinator_port = transport_->port();
    for (config.agent = 0; config.agent < topology_.agent_count(); ++config.agent)
      processes_.spawn_child([&] { agent_main(config); });
    thread_ = std::thread([this] { run_event_loop(); });
  }

  ~Coordinator() override {
    transport_->stop();
    thread_.join();
  }

  void set_iteration_limit(std::int64_t iteration_limit) {
    transport_->post([this, iteration_limit] {
      iteration_limit_ = iteration_limit;
      if (ready_count_ == std::ssize(agents_))
        broadcast_frame({FrameKind::iteration_limit, 0, iteration_limit_});
    });
  }

  /// Whether any agent has reached the iteration limit.
  bool has_throttled() const { return has_throttled_; }

  /// Blocks until an event is available. After a failure, throws once earlier events are consumed.
  AgentEvent wait_for_event() {
    std::unique_lock lock(mutex_);
    event_available_.wait(lock, [&] { return !events_.empty() || failure_; });
    if (events_.empty()) std::rethrow_exception(failure_);
    AgentEvent event = std::move(events_.front());
    events_.pop_front();
    return event;
  }

  AgentFailure make_failure(int agent, PeerError error, std::optional<int> reporter = {}) const {
    const std::string endpoint = reporter ? describe_agent(*reporter) : "the coordinator";
    const std::string timeout = format_seconds(to_seconds(peer_timeout_));
    const std::array<std::string, kPeerErrorCount> descriptions{
        fmt::format("closed its connection to {}", endpoint),
        fmt::format("did not connect to {} within {}", endpoint, timeout),
        fmt::format("sent no heartbeat for {}. If a gradient takes that long, raise --timeout",
                    timeout),
        fmt::format("sent a malformed frame to {}", endpoint),
        fmt::format("sent an oversized frame to {}; the limit in this run is {}", endpoint,
                    format_bytes(static_cast<double>(max_frame_values_ * sizeof(double))))};
    AgentFailure failure(
        fmt::format("{} {}.", describe_agent(agent), descriptions[std::to_underlying(error)]),
        agent, error);
    failure.reporter = reporter;
    return failure;
  }

 private:
  struct AgentStatus {
    std::optional<int> connection_id{};
    int port = 0;
    bool is_ready = false;
    bool is_at_barrier = false;
    std::int64_t iteration_count = -1;
    Nanoseconds idle_time = 0;
  };

  void run_event_loop() {
    try {
      transport_->run();
    } catch (...) {
      processes_.kill_all();
      const std::scoped_lock lock(mutex_);
      failure_ = std::current_exception();
      event_available_.notify_one();
    }
  }

  bool on_hello(int connection_id, const Header& hello) override {
    if (hello.agent >= std::ssize(agents_) || agents_[hello.agent].connection_id) return false;
    agents_[hello.agent] = {connection_id, static_cast<int>(hello.value)};
    agent_by_connection_[connection_id] = hello.agent;
    if (agent_by_connection_.size() < agents_.size()) return true;
    transport_->stop_listening();
    const CsrAdjacency& adjacency = topology_.adjacency();
    for (int link = 0; link < adjacency.link_count(); ++link) {
      const int receiver = adjacency.receiver[link];
      transport_->send(*agents_[adjacency.get_link_sender(link)].connection_id,
                       {FrameKind::address, receiver, agents_[receiver].port});
    }
    return true;
  }

  void on_frame(int connection_id, const Frame& frame) override {
    const Header& header = frame.header;
    const int agent = agent_by_connection_.at(connection_id);
    agents_[agent].idle_time = 0;
    const bool has_started = ready_count_ == std::ssize(agents_);
    switch (header.kind) {
      case FrameKind::heartbeat:
        return;
      case FrameKind::ready:
        if (handle_ready(agents_[agent])) return;
        break;
      case FrameKind::barrier_arrival:
        if (has_started && handle_barrier_arrival(agent, frame)) return;
        break;
      case FrameKind::sent:
      case FrameKind::computing:
      case FrameKind::missing:
      case FrameKind::finished:
        if (has_started) return enqueue_event(agent, frame);
        break;
      case FrameKind::peer_error:
        if (header.agent < std::ssize(agents_) && header.value < kPeerErrorCount) {
          abort_with_peer_error(header.agent, static_cast<PeerError>(header.value), agent);
        }
        break;
      default:
        break;
    }
    abort_with_peer_error(agent, PeerError::malformed);
  }

  void on_peer_error(int connection_id, PeerError error) override {
    abort_with_peer_error(agent_by_connection_.at(connection_id), error);
  }

  void on_tick() override {
    event_available_.notify_one();
    for (int agent = 0; agent < std::ssize(agents_); ++agent) {
      AgentStatus& status = agents_[agent];
      if (!status.connection_id) check_is_running(agent);
      if ((status.idle_time += kTickInterval) > peer_timeout_) {
        abort_with_peer_error(agent, status.connection_id ? PeerError::heartbeat_timeout
                                                          : PeerError::connect_timeout);
      }
    }
  }

  bool handle_ready(AgentStatus& status) {
    if (std::exchange(status.is_ready, true)) return false;
    if (++ready_count_ < std::ssize(agents_)) return true;
    broadcast_frame({FrameKind::start, 0, get_steady_time()});
    broadcast_frame({FrameKind::iteration_limit, 0, iteration_limit_});
    return true;
  }

  bool handle_barrier_arrival(int agent, const Frame& frame) {
    const std::size_t width = frame.get_value_count();
    if (barrier_count_ == 0) contributions_.resize(width * agents_.size());
    if (std::exchange(agents_[agent].is_at_barrier, true) ||
        contributions_.size() != width * agents_.size()) {
      return false;
    }
    frame.copy_to(std::span(contributions_).subspan(agent * width, width));
    if (++barrier_count_ < std::ssize(agents_)) return true;
    barrier_count_ = 0;
    for (AgentStatus& status : agents_) status.is_at_barrier = false;
    std::vector<double> mean(width);
    if (width > 0) average_rows(contributions_, mean);
    broadcast_frame({FrameKind::barrier_release}, {mean});
    return true;
  }

  /// Wakes the consumer only once per iteration and tick, since it competes with agents for CPU.
  void enqueue_event(int agent, const Frame& frame) {
    AgentEvent event{agent, frame.header, std::vector<double>(frame.get_value_count())};
    frame.copy_to(event.values);
    const std::scoped_lock lock(mutex_);
    events_.push_back(std::move(event));
    if (frame.header.kind != FrameKind::finished) return;
    if (++agents_[agent].iteration_count == iteration_limit_) has_throttled_ = true;
    if (++finished_count_ % std::ssize(agents_) == 0) event_available_.notify_one();
  }

  void broadcast_frame(const Header& header, BufferSequence buffers = {}) {
    for (const AgentStatus& status : agents_)
      transport_->send(*status.connection_id, header, buffers);
  }

  std::string describe_agent(int agent) const {
    return fmt::format("agent {} (process {})", topology_.describe_agent(agent),
                       processes_.get_pid(agent));
  }

  void check_is_running(int agent) {
    const std::optional<int> status = processes_.poll_wait_status(agent);
    if (!status) return;
    const std::string cause = WIFSIGNALED(*status)
                                  ? fmt::format("was killed by signal {}", WTERMSIG(*status))
                                  : fmt::format("exited with status {}", WEXITSTATUS(*status));
    AgentFailure failure(fmt::format("{} {}.", describe_agent(agent), cause), agent,
                         PeerError::disconnected);
    failure.wait_status = status;
    throw failure;
  }

  /// A process's sockets close shortly before its exit status is available, so this polls for it.
  [[noreturn]] void abort_with_peer_error(int agent, PeerError error,
                                          std::optional<int> reporter = {}) {
    constexpr int kMaxPolls = 50;
    for (int attempt = 0; error == PeerError::disconnected && attempt < kMaxPolls; ++attempt) {
      check_is_running(agent);
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    throw make_failure(agent, error, reporter);
  }

  const Topology& topology_;
  const Nanoseconds peer_timeout_;
  const std::size_t max_frame_values_;
  std::unique_ptr<TcpTransport> transport_;
  ChildProcessGroup processes_;

  // Accessed only on thread_.
  std::vector<AgentStatus> agents_;
  std::map<int, int> agent_by_connection_;
  std::int64_t iteration_limit_;
  int ready_count_ = 0;
  int barrier_count_ = 0;
  std::int64_t finished_count_ = 0;
  std::vector<double> contributions_;

  std::atomic<bool> has_throttled_ = false;
  std::mutex mutex_;  // guards events_ and failure_
  std::deque<AgentEvent> events_;
  std::exception_ptr failure_;
  std::condition_variable event_available_;
  std::thread thread_;
};

}  // namespace meshgrad::live
