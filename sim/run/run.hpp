#pragma once

#include "sim/run/run_summary.hpp"
#include "sim/scenario/scenario.hpp"

namespace meshgrad {

/// Receives events from a run, on the thread that executes it.
class RunObserver {
 public:
  virtual ~RunObserver() = default;

  /// Called at each logged iteration. `states` has one row per agent in `index_map`.
  virtual void on_row(const IterationSummary& /*row*/, const AgentStates& /*states*/,
                      const AgentIndexMap& /*index_map*/) {}
  /// Both are called only with `log.trace`, and on_agent_event() only for rules.
  virtual void on_transmission(const Transmission& /*transmission*/) {}
  virtual void on_agent_event(const AgentTraceEvent& /*event*/) {}
  /// Called at every iteration, with the completed fraction from 0 to 1.
  virtual void on_progress(double /*fraction*/) {}
};

/// Creates a rule's scheduler, overriding the engine that the scenario selects.
using SchedulerFactory =
    std::function<std::unique_ptr<Scheduler>(const CompiledRule&, const SimulationContext&)>;

/// Runs one trial of `instance` to completion.
RunSummary run_trial(const Scenario& scenario, const AlgorithmInstance& instance, int trial,
                     RunObserver& observer, const SchedulerFactory& factory = {});
/// As above, with `stop` and `log` overriding the scenario's options.
RunSummary run_trial(const Scenario& scenario, const AlgorithmInstance& instance, int trial,
                     RunObserver& observer, const StoppingCriteria& stop, const LogOptions& log);

}  // namespace meshgrad
