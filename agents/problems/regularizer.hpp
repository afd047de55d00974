#pragma once

#include <algorithm>

#include "agents/problems/kernels.hpp"
#include "sim/numerics/simd.hpp"

namespace meshgrad {

/// Separable penalty on all entries of x, including the intercept.
struct Regularizer {
  /// Returns the penalty summed over all entries of `x`.
  double compute_value(std::span<const double> x) const {
    if (weight == 0) return 0;
    double sum = 0;
    for (const double entry : x) sum += entry * entry / (is_convex ? 2 : 1 + entry * entry);
    return weight * sum;
  }

  void compute_gradient(std::span<const double> x, std::span<double> out) const {
    if (weight == 0) {
      std::ranges::fill(out, 0.0);
    } else if (is_convex) {
      const double* source = x.data();
      simd::sum_weighted({&weight, 1}, &source, 0, out);
    } else {
      kernels::compute_nonconvex_gradient(weight, x.data(), out);
    }
  }

  double get_smoothness() const { return is_convex ? weight : 2 * weight; }
  bool is_quadratic() const { return is_convex || weight == 0; }
  /// Returns 0 unless the penalty is strongly convex.
  double get_convexity() const { return is_convex ? weight : 0; }

  bool is_convex = true;  ///< (weight/2) x² if true, and weight x²/(1 + x²) otherwise
  double weight = 0;
};

}  // namespace meshgrad
