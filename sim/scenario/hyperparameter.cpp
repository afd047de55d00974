#include "sim/scenario/hyperparameter.hpp"

#include <algorithm>
#include <cmath>

namespace meshgrad {

const SectionSchema& get_hyperparameter_schema() {
  using enum ParameterType;
  static const SectionSchema schema{
      .variants = {
          {"tune",
           "search over positive numbers; `tune` alone uses the defaults",
           {ParameterSchema("start", number,
                            "the initial value: 0.1/L for a step, else the rule's default or 1")
                .positive(),
            ParameterSchema("min", number, "the lower bound").positive(),
            ParameterSchema("max", number, "the upper bound").positive(),
            {"whole", boolean, "search over integers only", "false"}}}}};
  return schema;
}

Hyperparameter parse_hyperparameter(const ConfigNode& request) {
  const bool is_integer = request["whole"].as_bool();
  auto min = request.get_optional("min", &ConfigNode::as_double);
  auto max = request.get_optional("max", &ConfigNode::as_double);
  if (is_integer && min) min = std::ceil(*min);
  if (const double lowest = min.value_or(is_integer ? 1 : 0); max && *max < lowest)
    request["max"].throw_expected(fmt::format("at least {}", lowest), errc::out_of_range);
  if (is_integer && max) max = std::floor(*max);
  return {request.name(), request.get_optional("start", &ConfigNode::as_double), min, max,
          is_integer};
}

double Hyperparameter::round_and_clamp(double value) const {
  value =
      is_integer ? std::max(1.0, std::round(value)) : *parse_decimal(fmt::format("{:.3g}", value));
  return std::min(std::max(value, min_value.value_or(value)), max_value.value_or(HUGE_VAL));
}

}  // namespace meshgrad
