#pragma once

#include <optional>
#include <string>

#include "sim/config/config_schema.hpp"

namespace meshgrad {

/// Search range of a step size or rule parameter that is tuned.
struct Hyperparameter {
  /// Rounds to three significant digits, or to a positive integer, and clamps to the range.
  double round_and_clamp(double value) const;

  std::string name;  ///< `step` or a parameter name
  std::optional<double> start;
  std::optional<double> min_value;
  std::optional<double> max_value;
  bool is_integer;
};

/// Schema of `{kind: tune, ...}`.
const SectionSchema& get_hyperparameter_schema();
Hyperparameter parse_hyperparameter(const ConfigNode& request);

}  // namespace meshgrad
