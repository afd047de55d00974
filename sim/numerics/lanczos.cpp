// Lanczos iteration without reorthogonalization, which stores only three vectors. Loss of
// orthogonality only duplicates converged eigenvalues (Paige 1980), so the largest is unaffected.
#include "sim/numerics/lanczos.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <vector>

#include "sim/core/error.hpp"
#include "sim/core/random.hpp"

namespace meshgrad {
namespace {

struct Tridiagonal {
  std::vector<double> diagonal;
  std::vector<double> off_diagonal{0};  ///< element i is T(i - 1, i)

  /// Sturm test: true if all pivots of (bound I - T) and (bound I + T) are positive.
  bool is_spectrum_bounded(double bound) const {
    double upper = 1;
    double lower = 1;
    for (std::size_t i = 0; i < diagonal.size(); ++i) {
      upper = bound - diagonal[i] - off_diagonal[i] * off_diagonal[i] / upper;
      lower = bound + diagonal[i] - off_diagonal[i] * off_diagonal[i] / lower;
      if (upper <= 0 || lower <= 0) return false;
    }
    return true;
  }

  double bisect_spectral_radius() const {
    const auto [min_diagonal, max_diagonal] = std::ranges::minmax(diagonal);
    double low = std::max(max_diagonal, -min_diagonal);
    double high = low + 2 * std::ranges::max(off_diagonal);
    for (int step = 0; step < 64; ++step) {
      const double middle = (low + high) / 2;
      (is_spectrum_bounded(middle) ? high : low) = middle;
    }
    return low;
  }
};

}  // namespace

double estimate_spectral_radius(int size, const SymmetricOperator& apply) {
  constexpr double kTolerance = 1e-13;
  // Exact arithmetic needs at most `size` iterations; rounding multiplies that by a small factor.
  const std::int64_t max_iterations = 10'000 + std::int64_t{100} * size;
  const CounterRng rng = CounterRng(0).fork(RngStreamId::solver);
  Eigen::VectorXd v(size);
  for (int i = 0; i < size; ++i) v[i] = rng.draw_uniform(i) - 0.5;
  v.normalize();
  Eigen::VectorXd previous = Eigen::VectorXd::Zero(size);
  Eigen::VectorXd next(size);

  Tridiagonal projection;
  double estimate = 0;
  for (std::int64_t iteration = 1, next_check = 16; iteration <= max_iterations; ++iteration) {
    apply(std::span(v.data(), size), std::span(next.data(), size));
    const double product_norm = next.norm();
    next -= projection.off_diagonal.back() * previous;
    projection.diagonal.push_back(next.dot(v));
    next -= projection.diagonal.back() * v;
    const double residual_norm = next.norm();
    // A zero residual means that the Krylov space is invariant, so the Ritz values are exact.
    if (!(residual_norm > kTolerance * product_norm)) return projection.bisect_spectral_radius();
    if (iteration == next_check) {
      const double last_estimate = std::exchange(estimate, projection.bisect_spectral_radius());
      if (estimate - last_estimate <= kTolerance * estimate) return estimate;
      next_check += 16 + iteration / 8;
    }
    projection.off_diagonal.push_back(residual_norm);
    previous.swap(v);
    v = next * (1 / residual_norm);
  }
  throw InputError(errc::no_convergence, {},
                   "The largest eigenvalue of a matrix of size {} did not converge in {} Lanczos "
                   "iterations. Rescale the weights or the features.",
                   size, max_iterations);
}

}  // namespace meshgrad
