#include "tests/support/simulate.hpp"

#include <algorithm>

#include "sim/config/overrides.hpp"

namespace meshgrad::testing {
namespace {

class RecordingObserver : public RunObserver {
 public:
  void on_row(const IterationSummary& row, const AgentStates& states,
              const AgentIndexMap& /*index_map*/) override {
    result.rows.push_back(row);
    result.x.emplace_back(states.x.begin(), states.x.end());
  }
  void on_transmission(const Transmission& transmission) override {
    result.trace.emplace_back(transmission).variable_names = {};
  }

  RecordedRun result;
};

}  // namespace

bool RecordedRun::has_warning(WarningCode code,
                              std::initializer_list<std::string_view> fragments) const {
  return std::ranges::any_of(summary.warnings, [&](const Warning& warning) {
    const std::string values = fmt::to_string(fmt::join(warning.values, "\n"));
    return warning.code == code && std::ranges::all_of(fragments, [&](std::string_view fragment) {
             return values.contains(fragment);
           });
  });
}

RecordedRun simulate(const Scenario& scenario, int instance_index, int trial) {
  RecordingObserver observer;
  observer.result.summary =
      run_trial(scenario, scenario.instances.at(instance_index), trial, observer);
  return std::move(observer.result);
}

ConfigNode make_scenario_document(const std::vector<std::string>& overrides) {
  ConfigNode document = parse_node(
      "topology: {kind: ring, nodes: 6}\n"
      "problem: {kind: quadratic, dimension: 2}\n"
      "algorithms: [{kind: gt_dsgd, step: 0.05}]\n"
      "stop: {iterations: 100}\n");
  for (const std::string& assignment : overrides) apply_override(document, assignment);
  return document;
}

RecordedRun simulate_with(const std::vector<std::string>& overrides, int trial) {
  return simulate(Scenario(make_scenario_document(overrides)), 0, trial);
}

void check_scenario_error(const std::vector<std::string>& overrides, ErrorCode code,
                          std::initializer_list<std::string_view> fragments) {
  check_error([&] { Scenario{make_scenario_document(overrides)}; }, code, fragments);
}

}  // namespace meshgrad::testing
