#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "topologies/weights/weights.hpp"

namespace meshgrad {
namespace {

using Vector = Eigen::VectorXd;

/// Row-stochastic matrix whose columns are iteratively rescaled to sum to 1.
class SinkhornScaling {
 public:
  explicit SinkhornScaling(const CsrAdjacency& adjacency)
      : adjacency_(adjacency), weights_(adjacency.sender.size(), 1.0) {
    scale_columns(Vector::Ones(adjacency.agent_count()));
  }

  const Weights& weights() const { return weights_; }
  const Vector& column_sums() const { return column_sums_; }
  double compute_error() const { return (column_sums_.array() - 1).abs().maxCoeff(); }

  void scale_columns(const Vector& factors) {
    for (int i = 0; i < adjacency_.agent_count(); ++i) {
      const int first = adjacency_.first_entry[i];
      const int last = adjacency_.first_entry[i + 1];
      long double sum = 0;
      for (int e = first; e < last; ++e) sum += weights_[e] *= factors[adjacency_.sender[e]];
      for (int e = first; e < last; ++e) weights_[e] /= static_cast<double>(sum);
    }
    column_sums_ = multiply_transposed(Vector::Ones(adjacency_.agent_count()));
  }

  /// Solves for the Newton step in the log column factors by conjugate gradients. The Jacobian of
  /// the column sums, diag(sums) − WᵀW, is a Laplacian, so its null vector 1 is projected out.
  Vector compute_newton_step() const {
    const int n = adjacency_.agent_count();
    Vector residual = 1 - column_sums_.array();
    residual.array() -= residual.mean();
    Vector step = Vector::Zero(n);
    Vector direction = residual;
    Vector mixed(n);
    const double tolerance = 1e-8 * residual.squaredNorm();
    for (int iteration = 0; iteration < 10 * n && residual.squaredNorm() > tolerance; ++iteration) {
      simd::multiply_csr(adjacency_.as_matrix(weights_), direction.data(), 1, mixed.data());
      const Vector product = column_sums_.cwiseProduct(direction) - multiply_transposed(mixed);
      const double curvature = direction.dot(product);
      if (curvature <= 0) break;
      const double squared_norm = residual.squaredNorm();
      step += squared_norm / curvature * direction;
      residual -= squared_norm / curvature * product;
      residual.array() -= residual.mean();
      direction = residual + residual.squaredNorm() / squared_norm * direction;
    }
    return step;
  }

  /// Returns the largest change that `step` makes to the log ratio w_ij / w_ii.
  double compute_max_log_change(const Vector& step) const {
    double max_change = 0;
    for (int link = 0; link < adjacency_.link_count(); ++link) {
      max_change = std::max(max_change, std::abs(step[adjacency_.get_link_sender(link)] -
                                                 step[adjacency_.receiver[link]]));
    }
    return max_change;
  }

 private:
  Vector multiply_transposed(const Vector& v) const {
    Vector product = Vector::Zero(v.size());
    simd::add_transposed_product(adjacency_.as_matrix(weights_), v.data(), 1, product.data());
    return product;
  }

  const CsrAdjacency& adjacency_;
  Weights weights_;
  Vector column_sums_;
};

}  // namespace

Weights compute_sinkhorn_weights(const CsrAdjacency& adjacency, const SourceLocation& location) {
  constexpr double kTolerance = 1e-15;
  constexpr int kMaxSweeps = 50;
  constexpr int kMaxNewtonSteps = 200;
  constexpr double kMaxLogStep = 300;

  SinkhornScaling scaling(adjacency);
  for (int sweep = 0; sweep < kMaxSweeps && scaling.compute_error() > kTolerance; ++sweep) {
    scaling.scale_columns(scaling.column_sums().cwiseInverse());
  }
  // Sinkhorn sweeps alone need O(n²) iterations on a long cycle; Newton's method needs only a few.
  for (int iteration = 0; iteration < kMaxNewtonSteps && scaling.compute_error() > kTolerance;
       ++iteration) {
    const double old_error = scaling.compute_error();
    const Vector step = scaling.compute_newton_step();
    const double damping = std::max(
        {1.0, scaling.compute_max_log_change(step), step.cwiseAbs().maxCoeff() / kMaxLogStep});
    scaling.scale_columns((step / damping).array().exp());
    if (old_error < 1e-12 && scaling.compute_error() > old_error / 2) break;  // at rounding level
  }
  if (!(scaling.compute_error() < 1) ||
      find_weight_violations(adjacency, scaling.weights()).column_sums) {
    throw InputError(
        errc::no_convergence, location,
        "Sinkhorn scaling found no doubly stochastic weights in double precision. Add reverse "
        "links, or set 'weights: uniform' with an algorithm that does not need them.");
  }
  return scaling.weights();
}

}  // namespace meshgrad
