// Live runs in which one agent process is replaced by a faulty one.
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include "sim/live/child_process_group.hpp"
#include "sim/live/tcp_transport.hpp"
#include "tests/live/live_run.hpp"

namespace meshgrad::testing {
namespace {

using live::AgentProcessConfig;
using live::Frame;
using live::Header;
using live::PeerError;
using Kind = live::FrameKind;

/// Completes an agent's handshake and sends heartbeats, but runs no actor.
class FakePeer : public live::TcpTransport::Handler {
 public:
  explicit FakePeer(const AgentProcessConfig& config)
      : transport(live::TcpTransport::create(*this, config.token, config.max_frame_values)),
        control_id(transport->connect(config.coordinator_port, config.agent)),
        config_(config) {}

  bool on_hello(int /*connection_id*/, const Header& /*hello*/) override { return true; }
  void on_tick() override { transport->send(control_id, {Kind::heartbeat}); }
  void on_peer_error(int /*connection_id*/, live::PeerError /*error*/) override {
    transport->stop();
  }
  void on_frame(int /*connection_id*/, const Frame& frame) override {
    if (frame.header.kind == Kind::address && connects_to_receivers) {
      receiver_id = transport->connect(static_cast<int>(frame.header.value), config_.agent);
      transport->send(control_id, {Kind::ready});
    }
    if (frame.header.kind == Kind::start) on_start();
  }

  std::unique_ptr<live::TcpTransport> transport;
  int control_id;
  int receiver_id = -1;
  bool connects_to_receivers = true;
  std::function<void()> on_start;

 private:
  const AgentProcessConfig& config_;
};

/// Runs `body` as agent 2, which sends messages of five values to agent 3.
LiveRun run_with_agent_2(const std::function<void(const AgentProcessConfig&)>& body,
                         Nanoseconds timeout = 60 * kSecond, int iteration_count = 100000) {
  const Scenario scenario(make_scenario_document(
      {"topology={kind: directed_ring, nodes: 4}", "problem={kind: quadratic, dimension: 5}",
       "network.latency=1ms", "log.every=1", fmt::format("stop.iterations={}", iteration_count)}));
  return LiveRun(scenario,
                 {.peer_timeout = timeout, .agent_main = [&](const AgentProcessConfig& config) {
                    config.agent == 2 ? body(config) : live::run_agent_process(config);
                  }});
}

void check_agent_2_failed(const LiveRun& live, PeerError error, std::optional<int> reporter = {}) {
  REQUIRE(live.failure.has_value());
  INFO(std::string(live.failure->what()));
  CHECK(live.failure->agent == 2);
  CHECK(live.failure->error == error);
  CHECK(live.failure->reporter == reporter);
}

/// Returns an agent entry point that runs normally and raises `signal` in round 20.
auto make_signaled_agent(int signal) {
  return [signal](const AgentProcessConfig& config) {
    AgentProcessConfig faulty_config = config;
    faulty_config.make_send_request = [&](const Actor& actor, std::int64_t round) {
      if (round == 20) std::raise(signal);
      return config.make_send_request(actor, round);
    };
    live::run_agent_process(faulty_config);
  };
}

}  // namespace

TEST_SUITE_BEGIN("live");

TEST_CASE("a terminated agent is reported, and earlier rows are kept") {
  const LiveRun live = run_with_agent_2(make_signaled_agent(SIGKILL));
  check_agent_2_failed(live, PeerError::disconnected);
  const int kill_status = live.failure->wait_status.value();
  CHECK((WIFSIGNALED(kill_status) && WTERMSIG(kill_status) == SIGKILL));
  CHECK(live.rows.size() >= 10);
  const LiveRun exited = run_with_agent_2([](const AgentProcessConfig&) { _exit(3); });
  check_agent_2_failed(exited, PeerError::disconnected);
  const int exit_status = exited.failure->wait_status.value();
  CHECK((WIFEXITED(exit_status) && WEXITSTATUS(exit_status) == 3));
}

TEST_CASE("an agent that never connects or stops its heartbeats is reported after the timeout") {
  check_agent_2_failed(run_with_agent_2([](const AgentProcessConfig&) { pause(); }, kSecond),
                       PeerError::connect_timeout);
  check_agent_2_failed(run_with_agent_2(make_signaled_agent(SIGSTOP), kSecond),
                       PeerError::heartbeat_timeout);
  const auto skip_receivers = [](const AgentProcessConfig& config) {
    FakePeer agent(config);
    agent.connects_to_receivers = false;
    agent.transport->run();
  };
  check_agent_2_failed(run_with_agent_2(skip_receivers, kSecond), PeerError::connect_timeout, 3);
}

TEST_CASE("a malformed or oversized frame aborts the run, and its sender is reported") {
  struct Case {
    bool to_neighbor;
    std::vector<Header> headers;
    std::size_t value_count;
    PeerError expected_error;
  };
  const std::vector<Case> cases{
      {true, {{Kind{77}}}, 0, PeerError::malformed},
      {true, {{Kind::barrier_release}}, 5, PeerError::malformed},
      {true, {{Kind::message}}, 4, PeerError::malformed},
      {true,
       {{Kind::message}},
       0,
       PeerError::malformed},  // loss notifications are invalid under retransmit
      {true, {{Kind::message}, {Kind::message}}, 5, PeerError::malformed},
      {true, {{Kind::message}}, 21, PeerError::oversized},
      {false, {{Kind{77}}}, 0, PeerError::malformed},
      {false, {{Kind::ready}}, 0, PeerError::malformed},
      {false, {{Kind::barrier_arrival}, {Kind::barrier_arrival}}, 0, PeerError::malformed},
      {false, {{Kind::sent, 0, 5}}, 0, PeerError::malformed},
      {false, {{Kind::missing, 9}}, 0, PeerError::malformed},
      {false, {{Kind::finished}}, 7, PeerError::malformed},
      {false, {{Kind::peer_error, 4}}, 0, PeerError::malformed},
      {false, {{Kind::finished}}, 21, PeerError::oversized},
  };
  for (const Case& test_case : cases) {
    CAPTURE(&test_case - cases.data());
    const LiveRun live = run_with_agent_2([&](const AgentProcessConfig& config) {
      FakePeer agent(config);
      agent.on_start = [&] {
        for (const Header& header : test_case.headers) {
          agent.transport->send(test_case.to_neighbor ? agent.receiver_id : agent.control_id,
                                header, {std::vector<double>(test_case.value_count)});
        }
      };
      agent.transport->run();
    });
    check_agent_2_failed(live, test_case.expected_error,
                         test_case.to_neighbor ? std::optional(3) : std::nullopt);
  }
}

TEST_CASE("a connection with an invalid token is closed, and the run continues") {
  const auto try_invalid_token = [](const AgentProcessConfig& config) {
    AgentProcessConfig invalid_config = config;
    invalid_config.token = live::AuthToken::generate();
    FakePeer(invalid_config).transport->run();
    live::run_agent_process(config);
  };
  const LiveRun live = run_with_agent_2(try_invalid_token, 60 * kSecond, 3);
  CHECK_FALSE(live.failure.has_value());
  CHECK(live.rows.size() == 4);
}

TEST_CASE("a child process inherits no descriptor above standard error") {
  rlimit original{};
  REQUIRE(getrlimit(RLIMIT_NOFILE, &original) == 0);
  const rlimit raised{std::min<rlim_t>(original.rlim_max, 2048), original.rlim_max};
  REQUIRE(setrlimit(RLIMIT_NOFILE, &raised) == 0);
  const int descriptor = fcntl(STDERR_FILENO, F_DUPFD, static_cast<int>(raised.rlim_cur) - 8);
  live::ChildProcessGroup children;
  children.spawn_child([&] { _exit(fcntl(descriptor, F_GETFD) == -1 ? 0 : 1); });
  while (!children.poll_wait_status(0)) usleep(1000);
  close(descriptor);
  setrlimit(RLIMIT_NOFILE, &original);
  REQUIRE(descriptor > STDERR_FILENO);
  CHECK(children.poll_wait_status(0) == 0);
}

TEST_CASE("a process listens only on loopback") {
  struct NullHandler : live::TcpTransport::Handler {
    bool on_hello(int /*connection_id*/, const Header& /*hello*/) override { return false; }
    void on_frame(int /*connection_id*/, const Frame& /*frame*/) override {}
    void on_peer_error(int /*connection_id*/, live::PeerError /*error*/) override {}
    void on_tick() override {}
  } handler;
  const auto transport = live::TcpTransport::create(handler, live::AuthToken::generate(), 0);
  int listener_count = 0;
  for (int descriptor = 0; descriptor < 256; ++descriptor) {
    sockaddr_in address{};
    socklen_t size = sizeof(address);
    if (getsockname(descriptor, reinterpret_cast<sockaddr*>(&address), &size) == 0 &&
        address.sin_family == AF_INET && ntohs(address.sin_port) == transport->port()) {
      ++listener_count;
      CHECK(ntohl(address.sin_addr.s_addr) == INADDR_LOOPBACK);
    }
  }
  CHECK(listener_count == 1);
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
