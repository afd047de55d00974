// Decompositions of dense symmetric matrices, whose Eigen templates are slow to compile and are
// therefore instantiated only here. `entries` is row-major, and only its upper triangle is read.
#pragma once

#include <functional>
#include <span>

namespace meshgrad {

struct EigenvalueRange {
  double min;
  double max;

  /// Whether the smallest eigenvalue is positive beyond rounding error.
  bool is_positive_definite() const { return min > 1e-12 * max; }
};

EigenvalueRange compute_eigenvalue_range(std::span<const double> entries, std::size_t size);

/// Factorizes a positive definite A, and returns a function that replaces b with A⁻¹ b.
std::function<void(std::span<double> b)> make_cholesky_solver(std::span<const double> entries,
                                                              std::size_t size);

}  // namespace meshgrad
