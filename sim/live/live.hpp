// Live mode: each agent is a process, each link a TCP connection on loopback, and time is measured.
#pragma once

#include <functional>

#include "sim/live/agent_process.hpp"
#include "sim/run/run.hpp"
#include "sim/study/study_plan.hpp"

namespace meshgrad::live {

struct Options {
  /// Timeout for a process to connect, and between two of its frames.
  Nanoseconds peer_timeout = 10 * kSecond;
  /// Agents are throttled when the states not yet measured would exceed this size.
  double max_backlog_bytes = 1e9;
  /// Called at most once per run, when agents have been throttled.
  std::function<void()> on_throttled{};
  /// Entry point of each agent process.
  std::function<void(const AgentProcessConfig&)> agent_main = live::run_agent_process;
};

/// Rejects a live scenario whose declared graph is too large, before a plan builds the graph.
void check_declared_size(const ConfigNode& raw_config);

/// Returns whether the plan sets `engine: live`. If so, checks the limits at every sweep point.
bool check_plan(const StudyPlan& plan);

/// Throws if an emulated delay exceeds one hour. Most delays are sampled, so this is checked during
/// the run. `cause` is the verb phrase that follows the agent's name in the message.
void check_wait_duration(Nanoseconds wait, const Topology& topology, int agent,
                         std::string_view cause);

/// Returns the live scheduler factory. The scenario must have passed check_plan, and no other
/// thread may be active because the scheduler forks. If a process fails, the run throws
/// AgentFailure.
SchedulerFactory make_driver(const Options& options);

/// Returns the size in doubles of the largest message, barrier contribution or state of `rule`.
std::size_t compute_max_frame_values(const CompiledRule& rule);

}  // namespace meshgrad::live
