#pragma once

#include <string>
#include <vector>

#include "sim/run/run.hpp"
#include "tests/support/helpers.hpp"

namespace meshgrad::testing {

/// The summary, logged rows, iterates and trace of one run.
struct RecordedRun {
  RunSummary summary;
  std::vector<IterationSummary> rows;
  std::vector<std::vector<double>> x;  ///< one element per row
  std::vector<Transmission> trace;     ///< `variable_names` is cleared

  const RunCounters& counters() const { return summary.last_row.counters; }
  double get_seconds() const { return to_seconds(counters().time); }
  double get_final_metric(Metric::Index metric) const {
    return summary.last_row.metrics[metric].value();
  }
  /// Whether a warning has `code`, and each of `fragments` in one of its values.
  bool has_warning(WarningCode code, std::initializer_list<std::string_view> fragments = {}) const;
};

RecordedRun simulate(const Scenario& scenario, int instance_index = 0, int trial = 0);

/// Returns a GT-DSGD scenario with 6 heterogeneous agents on a ring, with `overrides` applied.
ConfigNode make_scenario_document(const std::vector<std::string>& overrides);
RecordedRun simulate_with(const std::vector<std::string>& overrides, int trial = 0);
void check_scenario_error(const std::vector<std::string>& overrides, ErrorCode code,
                          std::initializer_list<std::string_view> fragments = {});

}  // namespace meshgrad::testing
