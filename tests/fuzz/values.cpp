#include <cmath>

#include "sim/config/yaml.hpp"
#include "sim/scenario/scenario.hpp"
#include "tests/fuzz/targets.hpp"

namespace meshgrad::fuzz {
namespace {

/// Checks the range and the round trip of the result of `convert`, unless it rejects the input.
template <class Number>
void check_conversion(const ConfigNode& node, Number (ConfigNode::*convert)() const, double minimum,
                      double maximum) {
  try {
    const auto number = static_cast<double>((node.*convert)());
    check_invariant(number >= minimum && number <= maximum,
                    "a quantity is within the range of its kind");
    check_invariant(parse_decimal(fmt::format("{}", number)) == number,
                    "a printed number reads back");
  } catch (const InputError&) {
    return;
  }
}

bool are_trees_equal(const ConfigNode& a, const ConfigNode& b) {
  if (a.is_scalar() || b.is_scalar())
    return a.is_scalar() && b.is_scalar() && a.as_string() == b.as_string();
  return a.is_sequence() == b.is_sequence() && a.is_mapping() == b.is_mapping() &&
         std::equal(a.items().begin(), a.items().end(), b.items().begin(), b.items().end(),
                    [](const ConfigNode& left, const ConfigNode& right) {
                      return left.name() == right.name() && are_trees_equal(left, right);
                    });
}

}  // namespace

void fuzz_units(const std::string& input) {
  constexpr double kMaxDouble = std::numeric_limits<double>::max();
  const ConfigNode node(input);
  check_conversion(node, &ConfigNode::as_double, -kMaxDouble, kMaxDouble);
  check_conversion(node, &ConfigNode::as_count, 0, kMaxDouble);
  check_conversion(node, &ConfigNode::as_int, 0, kMaxDouble);
  check_conversion(node, &ConfigNode::as_probability, 0, 1);
  check_conversion(node, &ConfigNode::as_duration, 0, kNever);
  check_conversion(node, &ConfigNode::as_bytes, 0, kMaxDouble);
  check_conversion(node, &ConfigNode::as_bytes_per_second, 0, kMaxDouble);
}

/// Validates the scenario without building it, because building opens the files that it names.
void fuzz_yaml(const std::string& input) {
  const ConfigNode validated =
      validate_section(parse_yaml(input, "fuzz.yaml"), get_scenario_schema());
  // Writing replaces invalid UTF-8 bytes, so only ASCII input is required to round-trip.
  if (std::any_of(input.begin(), input.end(), [](unsigned char byte) { return byte > 127; }))
    return;
  check_invariant(are_trees_equal(validated, parse_yaml(to_yaml(validated), "fuzz.yaml")),
                  "a written scenario reads back");
}

}  // namespace meshgrad::fuzz
