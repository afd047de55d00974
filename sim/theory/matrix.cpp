#include "sim/theory/matrix.hpp"

#include <array>
#include <numeric>

#include "sim/core/random.hpp"
#include "sim/numerics/gemm.hpp"
#include "sim/numerics/simd.hpp"

namespace meshgrad::theory {
namespace {

/// c += a b.
void accumulate_product(const Matrix& a, const Matrix& b, Matrix& c) {
  add_product(make_matrix_span(a.data(), a.rows(), a.cols()),
              make_matrix_span(b.data(), b.rows(), b.cols()), c.data());
}

Matrix get_q_columns(const PivotedQr& qr, Eigen::Index first, Eigen::Index count) {
  Eigen::MatrixXd basis = Eigen::MatrixXd::Identity(qr.rows(), qr.rows()).middleCols(first, count);
  if (basis.size() > 0) basis.applyOnTheLeft(qr.householderQ());
  return basis;
}

void append_rows(Matrix& matrix, const Matrix& rows) {
  matrix.conservativeResize(matrix.rows() + rows.rows(), rows.cols());
  matrix.bottomRows(rows.rows()) = rows;
}

}  // namespace

Matrix multiply(const Matrix& a, const Matrix& b) {
  Matrix product = Matrix::Zero(a.rows(), b.cols());
  accumulate_product(a, b, product);
  for (double& entry : as_span(product)) entry = std::abs(entry) < 1e-100 ? 0 : entry;
  return product;
}

double dot(const Matrix& a, const Matrix& b) {
  return std::inner_product(a.data(), a.data() + a.size(), b.data(), 0.0);
}

double squared_norm(const Matrix& a) {
  return simd::sum_squared_deviations(as_span(a), std::array{0.0});
}

PivotedQr factorize_qr(const Matrix& a, double tolerance) {
  PivotedQr qr(a);
  qr.setThreshold(tolerance);
  return qr;
}

Matrix solve(const PivotedQr& qr, const Matrix& b) {
  return b.cols() == 0 ? b : Matrix(Eigen::MatrixXd(qr.solve(Eigen::MatrixXd(b))));
}

Matrix compute_left_null_space(const PivotedQr& qr) {
  return get_q_columns(qr, qr.rank(), qr.dimensionOfKernel());
}

/// Blocked randomized QB factorization (Martinsson and Voronin 2016). It uses matrix products and
/// stops at the numerical rank. Randomness affects only how fast the residual shrinks.
std::optional<LowRankFactors> factorize_low_rank(const Matrix& a) {
  constexpr Eigen::Index kBlockSize = 32;
  if (a.rows() < 3 * kBlockSize) return std::nullopt;
  const double tolerance = 1e-26 * squared_norm(a);
  SequentialRng rng(CounterRng(0).fork(RngStreamId::solver));
  Matrix test_matrix(a.cols(), kBlockSize);
  Matrix residual = a;
  Matrix left_transposed;
  Matrix right;
  for (auto rank = kBlockSize; 3 * rank <= 2 * (a.rows() + kBlockSize); rank += kBlockSize) {
    for (double& entry : as_span(test_matrix)) entry = rng.draw_uniform() - 0.5;
    const PivotedQr qr = factorize_qr(multiply(residual, test_matrix), 1e-15);
    const Matrix basis = get_q_columns(qr, 0, qr.rank());
    const Matrix coefficients = multiply(basis.transpose(), residual);
    accumulate_product(-basis, coefficients, residual);
    append_rows(left_transposed, basis.transpose());
    append_rows(right, coefficients);
    if (squared_norm(residual) < tolerance)
      return {{left_transposed.transpose(), std::move(right)}};
  }
  return std::nullopt;
}

}  // namespace meshgrad::theory
