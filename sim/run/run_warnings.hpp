#pragma once

#include "sim/run/membership_epoch.hpp"
#include "sim/run/run_summary.hpp"

namespace meshgrad {

/// Adds warnings about possible bias during `membership` to `summary`, and returns its diagnostics.
RunDiagnostics add_run_warnings(const AlgorithmInstance& instance, const FaultSchedule& faults,
                                MembershipEpoch& membership, RunSummary& summary);

/// Returns a warning for each network option that `instance` ignores or whose value was imputed.
std::vector<Warning> find_unused_options(const AlgorithmInstance& instance);

}  // namespace meshgrad
