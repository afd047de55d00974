// Memory estimates for a scenario. The coefficients are fitted to measured peak usage.
#pragma once

#include "sim/scenario/scenario.hpp"

namespace meshgrad {

/// Throws an InputError if a lower bound on the memory usage exceeds the limit. Called
/// before building the topology, and again with `topology` before building the problem.
void check_memory_before_build(const ScenarioOptions& options, const Topology* topology = nullptr);

/// Returns the estimated bytes of the largest run. Throws an InputError if they are unavailable.
double check_run_memory(const Scenario& scenario);

}  // namespace meshgrad
