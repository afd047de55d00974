#include "sim/scenario/sweep.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "sim/config/config_schema.hpp"
#include "sim/config/overrides.hpp"
#include "sim/config/yaml.hpp"
#include "sim/core/limits.hpp"

namespace meshgrad {
namespace {

struct RangeQuantity {
  double value;  ///< in base units
  int family;    ///< index of the unit family; 0 for unitless numbers and percentages
  std::string_view symbol;
  double factor;  ///< size of `symbol` in base units
};

/// The base units are fractions, seconds, bytes and bits per second.
std::optional<RangeQuantity> parse_range_quantity(std::string_view text) {
  if (const auto number = parse_number(text)) return RangeQuantity{*number, 0, "", 1};
  static constexpr auto kPercent = std::to_array<Unit>({{"%", 1}});
  const std::array<std::pair<std::span<const Unit>, double>, 4> families{
      {{kPercent, 100},
       {get_duration_units(), kSecond},
       {get_size_units(), 1},
       {get_rate_units(), 1.0 / 8}}};
  for (int family = 0; family < std::ssize(families); ++family) {
    const auto& [units, divisor] = families[family];
    for (const Unit& unit : units) {
      if (const auto quantity = parse_quantity(text, {&unit, 1})) {
        return RangeQuantity{*quantity / divisor, family, unit.symbol, unit.factor / divisor};
      }
    }
  }
  return std::nullopt;
}

/// Checks that the unit family matches that of `reference`. Zero is compatible with any family.
RangeQuantity parse_endpoint(const ConfigNode& node, const RangeQuantity* reference = nullptr) {
  const auto quantity = node.is_scalar() ? parse_range_quantity(node.as_string()) : std::nullopt;
  if (!quantity) node.throw_expected("a number or a quantity, such as 0.1, 2% or 10ms");
  if (reference != nullptr && quantity->family != reference->family && quantity->value != 0 &&
      reference->value != 0) {
    node.throw_expected("a quantity with the same dimension as the other endpoint");
  }
  return *quantity;
}

const SectionSchema& get_range_schema() {
  using enum ParameterType;
  static const SectionSchema schema{
      {ParameterSchema("from", custom, "the first value").required(),
       ParameterSchema("to", custom, "the last value").required(),
       ParameterSchema("points", count, "the number of values")
           .with_range(2, limits::kMaxSweepPoints),
       {"step", custom, "instead of points: the difference between values"},
       {"scale", {"linear", "log"}, "the spacing", "linear"},
       {"whole", boolean, "round the values to integers", "false"}}};
  return schema;
}

/// Expands `{from, to, points or step, scale}` to a list of values in the unit of `to`.
std::vector<ConfigNode> expand_range(const ConfigNode& range) {
  const ConfigNode section = validate_section(range, get_range_schema());
  const RangeQuantity from = parse_endpoint(section["from"]);
  const RangeQuantity to = parse_endpoint(section["to"], &from);
  const RangeQuantity& unit = to.value != 0 ? to : from;
  const bool is_log = section["scale"].is_text("log");
  if (is_log && (from.value <= 0 || to.value <= 0)) {
    throw InputError(
        errc::out_of_range, section.location(),
        "a logarithmic range requires positive 'from' and 'to'. List the values instead.");
  }

  check_mutually_exclusive(section, "points", {"step"});
  double interval_count = 0;
  if (const ConfigNode* points = section.find("points")) {
    interval_count = points->as_double() - 1;
  } else if (const ConfigNode* step = section.find("step"); step != nullptr && !is_log) {
    interval_count = std::abs((to.value - from.value) / parse_endpoint(*step, &unit).value);
    if (!(interval_count >= 1 - 1e-9 && interval_count < limits::kMaxSweepPoints)) {
      step->throw_expected(
          fmt::format("a step that gives from 2 to {} values", limits::kMaxSweepPoints));
    }
  } else {
    throw InputError(errc::missing_key, section.location(),
                     "missing key '{}': the number of values.", "points");
  }
  std::vector<ConfigNode> values;
  for (int j = 0; j <= interval_count + 1e-9; ++j) {
    const double fraction = j / interval_count;
    double value = is_log ? from.value * std::pow(to.value / from.value, fraction)
                          : std::lerp(from.value, to.value, fraction);
    if (!is_log && std::abs(value) < 1e-12 * std::abs(to.value - from.value)) value = 0;
    if (section["whole"].as_bool()) value = std::round(value / unit.factor) * unit.factor;
    // Round to 12 digits so that 7.9999999999999991 is formatted as 8.
    values.emplace_back(fmt::format("{:.12g}{}", value / unit.factor, unit.symbol),
                        range.location());
  }
  return values;
}

}  // namespace

Sweep::Sweep(const ConfigNode* section) {
  if (section == nullptr) return;
  if (!section->is_mapping()) {
    section->throw_expected(
        "a mapping from dotted keys to their values, such as {network.loss: [0, 2%]}");
  }
  const ConfigNode* zipped = nullptr;
  for (const ConfigNode& entry : section->items()) {
    const auto axis = static_cast<int>(keys_.size());
    if (entry.name() != "zip") {
      add_key(entry, axis);
    } else if (entry.is_mapping()) {
      for (const ConfigNode& child : entry.items()) add_key(child, axis);
    } else {
      zipped = &entry;
    }
  }
  if (zipped != nullptr) zip_keys(*zipped);
  count_points(*section);
}

void Sweep::add_key(const ConfigNode& entry, int axis) {
  const std::string& path = entry.name();
  if (!is_dotted_key(path) || path == "name" || path.starts_with("sweep") ||
      path.starts_with("x-")) {
    throw InputError(errc::invalid_value, entry.location(),
                     "this key cannot be swept; expected a scenario key such as network.latency.");
  }
  if (std::ranges::contains(keys_, path, &SweptKey::path)) {
    throw InputError(errc::duplicate_key, entry.location(), "this key is swept twice. Remove one.");
  }
  if (entry.items().empty()) {
    entry.throw_expected(
        "a list of values, a range {from, to, points}, or a mapping from labels to values");
  }
  const bool is_range = entry.contains("from") || entry.contains("to");
  SweptKey key{path, {}, axis};
  for (const ConfigNode& value : is_range ? expand_range(entry) : entry.items()) {
    if (entry.is_mapping() && !is_range) {
      key.values.push_back({value, value.name(), value.name()});
    } else {
      const std::string name = value.is_scalar() ? value.as_string() : to_flow_yaml(value);
      const auto quantity = value.is_scalar() ? parse_range_quantity(name) : std::nullopt;
      key.values.push_back({value, name, quantity ? fmt::to_string(quantity->value) : name});
    }
  }
  keys_.push_back(std::move(key));
}

/// `zip: true` merges all keys into one axis; a sequence merges only the listed keys.
void Sweep::zip_keys(const ConfigNode& request) {
  std::vector<SweptKey*> zipped_keys;
  if (!request.is_sequence() && request.as_bool()) {
    for (SweptKey& key : keys_) zipped_keys.push_back(&key);
  }
  for (const ConfigNode& name : request.items()) {
    const auto it = std::ranges::find(keys_, name.as_string(), &SweptKey::path);
    if (it == keys_.end()) {
      name.throw_expected(fmt::format("one of the swept keys: {}", fmt::join(get_keys(), ", ")));
    }
    zipped_keys.push_back(&*it);
  }
  for (SweptKey* key : zipped_keys) key->axis = zipped_keys.front()->axis;
}

void Sweep::count_points(const ConfigNode& section) {
  strides_.resize(keys_.size());
  for (int axis = static_cast<int>(keys_.size()) - 1; axis >= 0; --axis) {
    std::vector<std::string> rows;
    for (const SweptKey& key : keys_) {
      if (key.axis != axis) continue;
      if (!rows.empty() && rows.size() != key.values.size()) {
        throw InputError(
            errc::size_mismatch, section.location(),
            "zipped keys must have equally many values, but {} has {} and another has {}.",
            key.path, key.values.size(), rows.size());
      }
      rows.resize(key.values.size());
      for (std::size_t j = 0; j < rows.size(); ++j) rows[j] += key.values[j].csv_value + '\n';
    }
    if (rows.empty()) continue;
    if (std::set(rows.begin(), rows.end()).size() < rows.size()) {
      throw InputError(
          errc::duplicate_name, section.location(),
          "{} has a duplicate value, so its runs would be indistinguishable. Remove one.",
          keys_[axis].path);
    }
    if (point_count_ * std::ssize(rows) > limits::kMaxSweepPoints) {
      throw InputError(
          errc::limit_exceeded, section.location(),
          "the sweep has at least {} points; the limit is {}. Use fewer values, or zip some keys.",
          point_count_ * std::ssize(rows), limits::kMaxSweepPoints);
    }
    strides_[axis] = std::exchange(point_count_, point_count_ * static_cast<int>(rows.size()));
  }
}

const Sweep::SweepValue& Sweep::get_value(const SweptKey& key, int point) const {
  return key.values[point / strides_[key.axis] % key.values.size()];
}

std::vector<std::string> Sweep::get_keys() const {
  return {std::from_range, keys_ | std::views::transform(&SweptKey::path)};
}

std::vector<std::string> Sweep::get_csv_values(int point) const {
  std::vector<std::string> result;
  for (const SweptKey& key : keys_) result.push_back(get_value(key, point).csv_value);
  return result;
}

std::string Sweep::describe_point(int point) const {
  std::vector<std::string> result;
  for (const SweptKey& key : keys_) {
    result.push_back(fmt::format("{} = {}", key.path, get_value(key, point).label));
  }
  return fmt::to_string(fmt::join(result, ", "));
}

std::vector<Sweep::Axis> Sweep::get_axes() const {
  std::map<int, Axis> axis_by_index;
  for (const SweptKey& key : keys_) {
    const auto [it, is_first] =
        axis_by_index.try_emplace(key.axis, Axis{"", {}, {}, strides_[key.axis]});
    Axis& axis = it->second;
    const std::string separator = is_first ? "" : ", ";
    axis.name += separator + key.path;
    axis.labels.resize(key.values.size());
    for (auto [label, value] : std::views::zip(axis.labels, key.values)) {
      label += separator + value.label;
      const std::optional<double> number = parse_decimal(value.csv_value);
      if (is_first && number) axis.numeric_values.push_back(*number);
    }
    if (axis.numeric_values.size() != axis.labels.size()) axis.numeric_values.clear();
  }
  return {std::from_range, axis_by_index | std::views::values};
}

void Sweep::apply_point(int point, ConfigNode& document) const {
  // Apply sections before their nested keys, and `*` before indices, so that a broader key cannot
  // overwrite a more specific one.
  std::vector<const SweptKey*> order;
  for (const SweptKey& key : keys_) order.push_back(&key);
  std::ranges::stable_sort(order, {}, [](const SweptKey* key) {
    return std::pair(std::ranges::count(key->path, '.'), -std::ranges::count(key->path, '*'));
  });
  for (const SweptKey* key : order)
    assign_dotted_key(document, key->path, get_value(*key, point).node);
}

}  // namespace meshgrad
