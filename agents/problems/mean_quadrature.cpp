#include "agents/problems/mean_quadrature.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <ranges>

namespace meshgrad {
namespace {

double compute_moment(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0) / static_cast<double>(a.size());
}

}  // namespace

MeanQuadrature::MeanQuadrature(const AgentParameters& parameters, double degree)
    : points(parameters.size()) {
  const bool is_linear = parameters.empty() || degree <= 1;
  if (is_linear || (degree <= 2 && 2 * parameters.size() < parameters[0].size())) {
    match_moments(parameters, /*with_covariance=*/!is_linear);
  } else {
    merge_equal_agents(parameters);
  }
}

/// The mean of a linear function is its value at the mean. A quadratic also needs the covariance,
/// which two sigma points per row of its square root reproduce (Julier and Uhlmann 1997).
void MeanQuadrature::match_moments(AgentParameters deviations, bool with_covariance) {
  const std::size_t count = deviations.size();
  const std::size_t point_count = with_covariance ? 2 * count : 1;
  weights.assign(point_count, 1 / static_cast<double>(point_count));
  for (std::size_t j = 0; j < count; ++j) {
    std::vector<double>& column = deviations[j];
    const double mean =
        std::reduce(column.begin(), column.end()) / static_cast<double>(column.size());
    for (double& value : column) value -= mean;
    points[j].assign(point_count, mean);
  }
  // The square root is the R factor of modified Gram-Schmidt.
  for (std::size_t row = 0; with_covariance && row < count; ++row) {
    const std::vector<double> pivot = deviations[row];
    const double variance = compute_moment(pivot, pivot);
    for (std::size_t j = row; variance > 0 && j < count; ++j) {
      const double projection = compute_moment(pivot, deviations[j]) / variance;
      for (std::size_t i = 0; i < pivot.size(); ++i) deviations[j][i] -= projection * pivot[i];
      const double displacement = projection * std::sqrt(static_cast<double>(count) * variance);
      points[j][2 * row] += displacement;
      points[j][2 * row + 1] -= displacement;
    }
  }
}

void MeanQuadrature::merge_equal_agents(const AgentParameters& parameters) {
  const auto is_less = [&](int a, int b) {
    for (const std::vector<double>& column : parameters) {
      if (const auto order = std::strong_order(column[a], column[b]); order != 0) return order < 0;
    }
    return false;
  };
  std::vector<int> agents(parameters[0].size());
  std::ranges::iota(agents, 0);
  std::ranges::sort(agents, is_less);
  for (const auto group : agents | std::views::chunk_by(std::not_fn(is_less))) {
    for (std::size_t j = 0; j < points.size(); ++j) points[j].push_back(parameters[j][group[0]]);
    weights.push_back(static_cast<double>(group.size()) / static_cast<double>(agents.size()));
  }
}

}  // namespace meshgrad
