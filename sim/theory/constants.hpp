// Problem constants that appear in the convergence theorems.
#pragma once

#include "sim/theory/assumptions.hpp"

namespace meshgrad::theory {

enum class EstimateKind { exact, upper_bound, lower_bound, estimated };

/// The value of a constant, and whether it is exact, a bound or a statistical estimate.
struct ConstantEstimate {
  double value;
  EstimateKind kind = EstimateKind::exact;
};

/// Symbols follow Xin, Khan and Kar (2021).
struct ProblemConstants {
  std::optional<ConstantEstimate> smoothness;   ///< L
  std::optional<ConstantEstimate> mu;           ///< strong convexity or PL constant
  ConstantEstimate noise_variance{0};           ///< ν_a² = (1/n) Σ E‖g_i − ∇f_i‖²
  std::optional<ConstantEstimate> initial_gap;  ///< F(x0) − F*
  double initial_gradient_norm2 = 0;            ///< (1/n) Σ ‖∇f_i(x0)‖²
};

/// With sampled gradients, `noise_variance` is the larger of its estimates at x0 and at x*.
ProblemConstants compute_problem_constants(const Scenario& scenario);

/// Returns x* or null. For a data problem, x* is computed only if `msd` or `gap` is logged.
const Optimum* get_optimum_if_needed(const Scenario& scenario);

/// True if gradients have no sampling error, so that `problem.noise` is the only noise.
bool has_exact_gradients(const Scenario& scenario);

/// b² = (1/n) Σ ‖∇f_i(x*)‖². If x* is unknown, the variance of the ∇f_i(x0) is the estimate.
ConstantEstimate compute_heterogeneity(const Scenario& scenario);

/// (1/2n) Tr[H⁻¹ S], with H the Hessian of F and S the mean noise covariance, both at x*.
/// Multiplied by the step, it is the first-order MSD of Yuan, Alghunaim, Ying and Sayed.
/// Throws AssumptionViolation if x* is unknown, or H is too large or singular.
ConstantEstimate compute_msd_per_unit_step(const Scenario& scenario);

}  // namespace meshgrad::theory
