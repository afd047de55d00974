// Predictions for one algorithm at one sweep point; docs/theory.md says when they apply. They are
// deterministic and thread-safe, and are omitted if they would be slow compared with a run.
#pragma once

#include <functional>

#include "sim/scenario/scenario.hpp"

namespace meshgrad {

namespace theory {

/// Upper bound on the mean of a metric over trials. Holds no reference to its scenario.
struct Bound {
  std::string name;
  std::string metric;  ///< a column of metrics.csv, or "mean_grad_norm2"
  /// The bound at iteration k. For "mean_grad_norm2" it bounds the mean of k > 1 iterations.
  std::function<double(double k)> evaluate_at;
};

}  // namespace theory

struct Prediction {
  /// The exact steady-state mean of `msd`. It is 0 for an exact method without noise.
  std::optional<double> msd;
  /// Whether `msd` is logged, and is missing only because the system exceeds the size limit.
  bool is_too_large = false;
};

Prediction predict_msd(const Scenario& scenario, const AlgorithmInstance& instance);

/// Returns the bounds whose conditions are met. If the cost is smooth only on an interval, they are
/// valid only while the iterates stay inside it.
std::vector<theory::Bound> find_theorem_bounds(const Scenario& scenario,
                                               const AlgorithmInstance& instance);

}  // namespace meshgrad
