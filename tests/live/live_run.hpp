#pragma once

#include <sys/wait.h>

#include "sim/live/live.hpp"
#include "tests/support/simulate.hpp"

namespace meshgrad::testing {

/// Live counterpart of `simulate`. After a failure it holds the rows recorded until then.
class LiveRun : public RecordedRun, private RunObserver {
 public:
  explicit LiveRun(const Scenario& scenario, const live::Options& options = {},
                   int algorithm_index = 0) {
    try {
      summary = run_trial(scenario, scenario.instances[algorithm_index], 0, *this,
                          live::make_driver(options));
    } catch (const live::AgentFailure& error) {
      failure = error;
    }
    CHECK_MESSAGE(waitpid(-1, nullptr, WNOHANG) == -1, "a process was left behind");
  }

  std::optional<live::AgentFailure> failure;

 private:
  void on_row(const IterationSummary& row, const AgentStates& states,
              const AgentIndexMap& /*index_map*/) override {
    rows.push_back(row);
    x.emplace_back(states.x.begin(), states.x.end());
  }
  void on_transmission(const Transmission& transmission) override { trace.push_back(transmission); }
};

}  // namespace meshgrad::testing
