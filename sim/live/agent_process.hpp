#pragma once

#include "agents/runtime/actor.hpp"
#include "sim/engine/scheduler.hpp"
#include "sim/live/frame.hpp"

namespace meshgrad::live {

/// Arguments of an agent process.
struct AgentProcessConfig {
  const ExecutionContext& execution;
  const SimulationContext& context;
  /// Describes the actor's messages in `round`, exactly as the live scheduler accounts for them.
  std::function<LinkModel::SendRequest(const Actor&, std::int64_t round)> make_send_request;
  std::size_t max_frame_values;
  Nanoseconds peer_timeout;
  AuthToken token = AuthToken::generate();
  int coordinator_port = 0;
  int agent = 0;
};

/// The error with which the failure of an agent process ends a live run.
struct AgentFailure : std::runtime_error {
  AgentFailure(const std::string& message, int failed_agent, PeerError cause)
      : runtime_error(message), agent(failed_agent), error(cause) {}

  int agent;
  PeerError error;
  std::optional<int> reporter;     ///< the neighbor that detected it; nullopt for the coordinator
  std::optional<int> wait_status;  ///< from waitpid, if the process has terminated
};

/// Runs the agent's Actor over TCP until the coordinator closes the control connection.
void run_agent_process(const AgentProcessConfig& config);

}  // namespace meshgrad::live
