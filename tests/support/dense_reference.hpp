// Dense reference implementation for testing rules. It shares no code with the simulator.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <valarray>
#include <vector>

namespace meshgrad::testing::dense {

/// Concatenated 2-D vectors of 5 agents on a ring, in agent order.
using StackedVector = std::valarray<double>;

inline constexpr int kAgentCount = 5;

/// Returns the `--set` assignments that configure the same topology and problem.
inline std::vector<std::string> get_overrides() {
  return {"topology={kind: ring, nodes: 5, weights: lazy_metropolis}",
          "problem={kind: quadratic, centers: [[1, -2], [4, 0], [-3, 5], [2, 2], [7, -1]], "
          "curvatures: [1, 2, 0.5, 3, 1.5], x0: [1, -1]}",
          "log.every=1"};
}

inline StackedVector make_start() { return {1, -1, 1, -1, 1, -1, 1, -1, 1, -1}; }
inline StackedVector make_constant(double value) { return 0.0 * make_start() + value; }

inline StackedVector compute_gradient(const StackedVector& x) {
  return StackedVector{1, 1, 2, 2, 0.5, 0.5, 3, 3, 1.5, 1.5} *
         (x - StackedVector{1, -2, 4, 0, -3, 5, 2, 2, 7, -1});
}

inline StackedVector mix(const StackedVector& v) {
  return (4.0 * v + v.cshift(2) + v.cshift(-2)) / 6.0;
}

inline StackedVector compute_mean(const StackedVector& v) {
  StackedVector sum = v;
  for (int shift = 1; shift < kAgentCount; ++shift) sum += v.cshift(2 * shift);
  return sum / static_cast<double>(kAgentCount);
}

/// Returns ‖actual − expected‖∞ / max(1, ‖expected‖∞), or infinity for non-finite input.
inline double compute_relative_error(const std::vector<double>& actual,
                                     const StackedVector& expected) {
  const StackedVector error = std::abs(StackedVector(actual.data(), actual.size()) - expected);
  return std::isfinite(error.sum()) ? error.max() / std::max(1.0, std::abs(expected).max())
                                    : HUGE_VAL;
}

}  // namespace meshgrad::testing::dense
