#pragma once

#include <span>
#include <vector>

#include "agents/problems/problem.hpp"

namespace meshgrad {

/// A cost function of one or two variables, sampled on a square grid.
struct CostGrid {
  /// The grid covers x0, the known optima and `iterates` (row-major, one point per row). Iterates
  /// far from x0 are ignored.
  static CostGrid from_problem(const Problem& problem, int agent_count,
                               std::span<const double> iterates = {});

  std::vector<double> origin;  ///< lower corner of the grid
  double side_length = 0;
  int samples_per_side = 0;                      ///< both ends included
  std::vector<double> global_cost;               ///< F; the first variable varies fastest
  std::vector<std::vector<double>> local_costs;  ///< f_i of the first agents; 1-D only
  std::vector<double> optimum;                   ///< empty if unknown
  std::vector<std::vector<double>> local_optima;
};

}  // namespace meshgrad
