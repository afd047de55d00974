#pragma once

#include <vector>

namespace meshgrad {

/// Parameter values, indexed by [parameter][agent].
using AgentParameters = std::vector<std::vector<double>>;

/// Weighted points in parameter space that reproduce the mean over agents of a function of their
/// parameters, exactly up to rounding.
struct MeanQuadrature {
  /// `degree` is the function's polynomial degree in the parameters; it may be infinite.
  MeanQuadrature(const AgentParameters& parameters, double degree);

  AgentParameters points;  ///< indexed by [parameter][point]
  std::vector<double> weights;

 private:
  void match_moments(AgentParameters deviations, bool with_covariance);
  void merge_equal_agents(const AgentParameters& parameters);
};

}  // namespace meshgrad
