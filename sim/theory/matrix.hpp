// Dense linear algebra for the theory. Products and sums of entries use the functions below, whose
// summation order is fixed; the order of Eigen's operators depends on the cache sizes.
#pragma once

#include <Eigen/QR>
#include <optional>
#include <span>

namespace meshgrad::theory {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Returns the entries of a Matrix in row-major order.
auto as_span(auto& matrix) { return std::span(matrix.data(), matrix.size()); }

/// Flushes entries below 1e-100 to 0, which keeps matrix powers out of the slow subnormal range.
Matrix multiply(const Matrix& a, const Matrix& b);
/// Frobenius inner product, Σ a_ij b_ij.
double dot(const Matrix& a, const Matrix& b);
double squared_norm(const Matrix& a);

/// Rank-revealing QR factorization with column pivoting.
using PivotedQr = Eigen::ColPivHouseholderQR<Eigen::MatrixXd>;

/// A pivot below `tolerance` times the largest pivot counts as 0.
PivotedQr factorize_qr(const Matrix& a, double tolerance);
/// Returns A⁻¹ b.
Matrix solve(const PivotedQr& qr, const Matrix& b);
/// Returns an orthonormal basis of the vectors l with lᵀ A = 0. A must be square.
Matrix compute_left_null_space(const PivotedQr& qr);

/// Factorization of an n × n matrix as `left` (n × r) times `right` (r × n).
struct LowRankFactors {
  Matrix left;
  Matrix right;
};

/// Accurate to about 13 digits. Returns nullopt if `a` is small or its rank exceeds about 2n/3.
std::optional<LowRankFactors> factorize_low_rank(const Matrix& a);

}  // namespace meshgrad::theory
