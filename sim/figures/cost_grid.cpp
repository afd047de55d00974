#include "sim/figures/cost_grid.hpp"

#include <algorithm>
#include <cmath>

namespace meshgrad {
namespace {

void fit_grid_extent(CostGrid& grid, std::span<const double> x0, std::span<const double> iterates) {
  std::vector<double> lower(x0.begin(), x0.end());
  std::vector<double> upper = lower;
  const auto expand_bounds = [&](std::span<const double> points, double max_distance) {
    for (std::size_t j = 0; j < points.size(); ++j) {
      const std::size_t d = j % x0.size();
      if (!(std::abs(points[j] - x0[d]) <= max_distance)) continue;
      lower[d] = std::min(lower[d], points[j]);
      upper[d] = std::max(upper[d], points[j]);
    }
  };
  const auto get_extent = [&] {
    return std::max(upper.front() - lower.front(), upper.back() - lower.back());
  };
  expand_bounds(grid.optimum, 1e100);
  for (const std::vector<double>& optimum : grid.local_optima) expand_bounds(optimum, 1e100);
  expand_bounds(iterates, 2 * std::max(get_extent(), 2.0));
  // Without iterates, include the reflection of x0 through x* to show both sides of the optimum.
  if (iterates.empty() && !grid.optimum.empty()) {
    std::vector<double> mirrored;
    for (std::size_t d = 0; d < x0.size(); ++d) mirrored.push_back(2 * grid.optimum[d] - x0[d]);
    expand_bounds(mirrored, 1e100);
  }
  grid.side_length = get_extent() > 0 ? 1.25 * get_extent() : 10;
  for (std::size_t d = 0; d < x0.size(); ++d) {
    grid.origin.push_back((lower[d] + upper[d] - grid.side_length) / 2);
  }
}

std::vector<double> sample_cost(const Cost& cost, const CostGrid& grid) {
  std::vector<double> values;
  std::vector<double> x = grid.origin;
  const double step = grid.side_length / (grid.samples_per_side - 1);
  for (int row = 0; row < (x.size() == 2 ? grid.samples_per_side : 1); ++row) {
    x.back() = grid.origin.back() + row * step;
    for (int column = 0; column < grid.samples_per_side; ++column) {
      x.front() = grid.origin.front() + column * step;
      values.push_back(
          cost.evaluate(x, {.loss = true, .sample_size = 2000}).loss.value_or(std::nan("")));
    }
  }
  return values;
}

}  // namespace

CostGrid CostGrid::from_problem(const Problem& problem, int agent_count,
                                std::span<const double> iterates) {
  constexpr int kMaxLocalCosts = 32;
  const Cost& cost = problem.cost();
  CostGrid grid;
  grid.samples_per_side = problem.dimension() == 1 ? 161 : 41;
  if (const Optimum* optimum = cost.get_optimum()) grid.optimum = optimum->x;
  std::vector<std::shared_ptr<const Cost>> agent_costs;
  for (int agent = 0; agent < std::min(agent_count, kMaxLocalCosts); ++agent) {
    agent_costs.push_back(cost.restrict_to_agents({&agent, 1}));
    if (const Optimum* local_optimum = agent_costs.back()->get_optimum())
      grid.local_optima.push_back(local_optimum->x);
  }
  if (grid.local_optima.size() != agent_costs.size()) grid.local_optima.clear();
  fit_grid_extent(grid, problem.x0(), iterates);
  grid.global_cost = sample_cost(cost, grid);
  if (problem.dimension() == 1) {
    for (const auto& agent_cost : agent_costs)
      grid.local_costs.push_back(sample_cost(*agent_cost, grid));
  }
  return grid;
}

}  // namespace meshgrad
