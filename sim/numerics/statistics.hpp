#pragma once

#include <optional>
#include <span>

namespace meshgrad {

/// Sample mean with its 95% confidence interval.
struct ConfidenceInterval {
  /// Uses Student's t distribution. A single value gives no margin.
  static ConfidenceInterval from_samples(std::span<const double> values);

  double mean;
  std::optional<double> margin;  ///< half-width of the interval
};

/// Mean and variance by Welford's algorithm. Equal values give an exact mean and zero variance.
class RunningStatistics {
 public:
  void add(double value);
  double count() const { return count_; }
  ConfidenceInterval compute_interval() const;

 private:
  double count_ = 0;
  double mean_ = 0;
  double sum_of_squares_ = 0;
};

}  // namespace meshgrad
