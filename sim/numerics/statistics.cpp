#include "sim/numerics/statistics.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <utility>

namespace meshgrad {

void RunningStatistics::add(double value) {
  const double delta = value - mean_;
  ++count_;
  mean_ += std::isfinite(mean_) ? delta / count_ : value;
  sum_of_squares_ += delta * (value - mean_);
}

ConfidenceInterval RunningStatistics::compute_interval() const {
  if (count_ < 2 || !std::isfinite(sum_of_squares_)) return {mean_, std::nullopt};
  // A quantile takes microseconds and the count rarely changes, so the last one is cached.
  thread_local double cached_count = 0;
  thread_local double t_quantile = 0;
  if (std::exchange(cached_count, count_) != count_)
    t_quantile = boost::math::quantile(boost::math::students_t(count_ - 1), 0.975);
  return {mean_, t_quantile * std::sqrt(sum_of_squares_ / (count_ - 1) / count_)};
}

ConfidenceInterval ConfidenceInterval::from_samples(std::span<const double> values) {
  RunningStatistics statistics;
  for (const double value : values) statistics.add(value);
  return statistics.compute_interval();
}

}  // namespace meshgrad
