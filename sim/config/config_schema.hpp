// Configuration schemas. Each parameter is declared once, next to the code that reads it.
// Validation, defaults, `meshgrad list` and docs/reference.md derive from that declaration.
#pragma once

#include <cmath>
#include <map>
#include <vector>

#include "sim/config/config_node.hpp"

namespace meshgrad {

struct SectionSchema;

enum class ParameterType {
  count,
  number,
  probability,
  duration,
  byte_size,
  boolean,
  string,
  choice,
  file,     ///< a path that must exist
  section,  ///< a mapping with a nested schema
  custom,   ///< validated by the code that reads it; `help` describes the format
};

/// Schema of one key. A default uses YAML syntax, and `{}` gives a section with all its defaults.
/// The builder methods return a modified copy.
struct ParameterSchema {
  using Text = std::string_view;

  ParameterSchema(Text key, ParameterType value_type, Text description, Text default_text = {})
      : name(key), type(value_type), help(description), default_value(default_text) {}
  ParameterSchema(Text key, const SectionSchema& section, Text description, Text default_text = {})
      : ParameterSchema(key, ParameterType::section, description, default_text) {
    schema = &section;
  }
  ParameterSchema(Text key, std::vector<Text> values, Text description, Text default_text = {})
      : ParameterSchema(key, ParameterType::choice, description, default_text) {
    choices = std::move(values);
  }

  ParameterSchema required() const { return copy_with(&ParameterSchema::is_required, true); }
  ParameterSchema with_default(Text text) const {
    return copy_with(&ParameterSchema::default_value, text);
  }
  /// Inclusive bounds, in base units.
  ParameterSchema with_range(double min, double max = HUGE_VAL) const {
    return copy_with(&ParameterSchema::min_value, min).copy_with(&ParameterSchema::max_value, max);
  }
  ParameterSchema positive() const { return copy_with(&ParameterSchema::is_positive, true); }
  /// Accepts a sequence of values. A single value is wrapped in a sequence.
  ParameterSchema repeated() const { return copy_with(&ParameterSchema::is_repeated, true); }

  std::string_view name;
  ParameterType type;
  std::string_view help;
  const SectionSchema* schema = nullptr;
  std::vector<std::string_view> choices;
  std::string_view default_value;
  double min_value = -HUGE_VAL;
  double max_value = HUGE_VAL;
  bool is_required = false;
  bool is_positive = false;
  bool is_repeated = false;

 private:
  template <class T>
  ParameterSchema copy_with(T ParameterSchema::* member, T value) const {
    ParameterSchema copy = *this;
    copy.*member = value;
    return copy;
  }
};

/// Schema of one value of a section's `kind` key, with the parameters specific to it.
struct VariantSchema {
  std::string_view name;
  std::string_view help;
  std::vector<ParameterSchema> parameters{};
};

/// Schema of one configuration section.
struct SectionSchema {
  std::vector<ParameterSchema> common_parameters{};
  std::vector<VariantSchema> variants{};
  /// The variant whose first parameter can replace the section, as in `latency: 50ms`.
  std::string_view shorthand_kind{};
};

/// Validates `section` against `schema`. Returns it with shorthands expanded, defaults inserted
/// and paths made absolute.
ConfigNode validate_section(ConfigNode section, const SectionSchema& schema);

/// Returns the entry `name`, inserting `default_value` if it is absent. Used for defaults that
/// depend on other keys.
const ConfigNode& set_default(ConfigNode& section, std::string_view name,
                              std::string default_value);

/// Throws an InputError if `section` has both `name` and any of `conflicting_names`.
void check_mutually_exclusive(const ConfigNode& section, std::string_view name,
                              std::initializer_list<std::string_view> conflicting_names);

/// A SectionSchema with a factory function for each variant.
template <class Factory>
class FactoryRegistry {
 public:
  struct Entry {
    VariantSchema variant;
    Factory* factory;
  };

  explicit FactoryRegistry(const std::vector<Entry>& entries,
                           std::vector<ParameterSchema> common = {},
                           std::string_view shorthand = {})
      : schema_{.common_parameters = std::move(common), .shorthand_kind = shorthand} {
    for (const Entry& entry : entries) {
      schema_.variants.push_back(entry.variant);
      factories_[entry.variant.name] = entry.factory;
    }
  }

  const SectionSchema& schema() const { return schema_; }

  /// Calls the factory selected by `kind`. `section` must have passed validate_section.
  auto create(auto& section) const { return factories_.at(section["kind"].as_string())(section); }

 private:
  SectionSchema schema_;
  std::map<std::string_view, Factory*> factories_;
};

}  // namespace meshgrad
