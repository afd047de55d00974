#include "sim/numerics/symmetric_matrix.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>

namespace meshgrad {
namespace {

/// Eigen is column-major, so the upper triangle of `entries` becomes the lower triangle.
Eigen::MatrixXd to_eigen_matrix(std::span<const double> entries, std::size_t size) {
  const auto n = static_cast<Eigen::Index>(size);
  return Eigen::Map<const Eigen::MatrixXd>(entries.data(), n, n).triangularView<Eigen::Lower>();
}

}  // namespace

/// Equals SelfAdjointEigenSolver::compute, which would also instantiate the eigenvector code.
EigenvalueRange compute_eigenvalue_range(std::span<const double> entries, std::size_t size) {
  if (size == 1) return {entries[0], entries[0]};
  Eigen::MatrixXd matrix = to_eigen_matrix(entries, size);
  double scale = 0;
  for (const double entry : matrix.reshaped()) scale = std::max(scale, std::abs(entry));
  if (scale == 0) return {0, 0};
  matrix /= scale;  // prevents overflow and underflow
  const Eigen::Tridiagonalization<Eigen::MatrixXd> tridiagonal(matrix);
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
  solver.computeFromTridiagonal(tridiagonal.diagonal(), tridiagonal.subDiagonal(),
                                Eigen::EigenvaluesOnly);
  return {scale * solver.eigenvalues().minCoeff(), scale * solver.eigenvalues().maxCoeff()};
}

std::function<void(std::span<double>)> make_cholesky_solver(std::span<const double> entries,
                                                            std::size_t size) {
  return [cholesky =
              Eigen::LLT<Eigen::MatrixXd>(to_eigen_matrix(entries, size))](std::span<double> b) {
    Eigen::VectorXd x = Eigen::Map<Eigen::VectorXd>(b.data(), std::ssize(b));
    cholesky.solveInPlace(x);
    std::ranges::copy(std::span(x.data(), b.size()), b.begin());
  };
}

}  // namespace meshgrad
