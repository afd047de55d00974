// A linear rule on a quadratic problem with additive noise is a linear system, so its steady state
// and stability can be derived from any compiled rule, built-in or custom.
#pragma once

#include "sim/theory/assumptions.hpp"

namespace meshgrad::theory {

/// Limits on the work spent on one prediction.
struct SolverLimits {
  /// State dimension: agents × states × coupled coordinates. The work is cubic in it.
  int max_size;
  /// Iterations within which the rule must become periodic.
  std::int64_t max_iterations;
};

/// Returns the limit of E[msd], averaged over one period if the rule is periodic.
Expected<double> compute_steady_msd(const Scenario& scenario, const AlgorithmInstance& instance,
                                    SolverLimits limits);

/// Returns, to four digits, the constant step above which the iterates diverge.
Expected<double> find_largest_stable_step(const Scenario& scenario,
                                          const AlgorithmInstance& instance, SolverLimits limits);

}  // namespace meshgrad::theory
