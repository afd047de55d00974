// SIMD kernels of specific costs. As in the simd namespace, an element's result does not depend on
// its index.
#pragma once

#include <span>

namespace meshgrad::kernels {

/// Writes the derivatives of x² + 3 sin² x + a x cos x, and its values unless `values` is null.
void evaluate_pl_synthetic(const double* a, const double* x, std::span<double> derivatives,
                           double* values);

/// out = d/dx (weight x²/(1 + x²)).
void compute_nonconvex_gradient(double weight, const double* x, std::span<double> out);

/// Replaces each margin m with the derivative of log(1 + exp(−m)). Returns the summed loss if
/// `needs_loss`, otherwise 0.
double evaluate_logistic_loss(std::span<double> margins, bool needs_loss);

/// Counts the positive elements. A zero counts as 1/2, as with random tie-breaking.
double count_positive(std::span<const double> z);

/// Replaces each z with 1/(1 + exp(−z)).
void apply_sigmoid(std::span<double> z);

/// Replaces each z <= 0 with exp(z).
void apply_exp_nonpositive(std::span<double> z);

}  // namespace meshgrad::kernels
