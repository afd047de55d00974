#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/core/error.hpp"
#include "sim/core/units.hpp"

namespace meshgrad {

/// Node of a configuration tree, with its source location. Each `as_` conversion either succeeds
/// or throws an InputError with that location; none falls back to a default.
class ConfigNode {
 public:
  enum class NodeType { null, scalar, sequence, mapping };

  explicit ConfigNode(NodeType type = NodeType::null, SourceLocation source = {})
      : type_(type), location_(std::move(source)) {}
  explicit ConfigNode(std::string value, SourceLocation source = {})
      : type_(NodeType::scalar), text_(std::move(value)), location_(std::move(source)) {}

  bool is_null() const { return type_ == NodeType::null; }
  bool is_scalar() const { return type_ == NodeType::scalar; }
  bool is_sequence() const { return type_ == NodeType::sequence; }
  bool is_mapping() const { return type_ == NodeType::mapping; }
  /// Whether this is the scalar `text`, such as `unlimited`.
  bool is_text(std::string_view text) const { return is_scalar() && text_ == text; }
  const SourceLocation& location() const { return location_; }
  /// This node's key in its parent mapping.
  const std::string& name() const { return name_; }

  /// The children of a sequence or mapping, in source order.
  const std::vector<ConfigNode>& items() const { return items_; }
  std::vector<ConfigNode>& items() { return items_; }
  const ConfigNode* find(std::string_view name) const;
  ConfigNode* find(std::string_view name);
  /// Returns an entry that the schema guarantees. Throws std::logic_error if it is absent.
  const ConfigNode& operator[](std::string_view name) const;
  bool contains(std::string_view name) const { return find(name) != nullptr; }
  /// Returns the children of the entry `name`, or none if it is absent.
  std::span<const ConfigNode> get_items(std::string_view name) const;
  /// Converts the entry `name` if it is present: `get_optional("k", &ConfigNode::as_int)`.
  template <class Convert,
            class T = std::remove_cvref_t<std::invoke_result_t<Convert, const ConfigNode&>>>
  std::optional<T> get_optional(std::string_view name, Convert convert) const {
    const ConfigNode* entry = find(name);
    return entry == nullptr ? std::nullopt : std::optional<T>(std::invoke(convert, *entry));
  }

  /// Inserts or replaces an entry and updates its dotted key.
  ConfigNode& set(const std::string& name, ConfigNode entry);
  ConfigNode& append(ConfigNode item);
  void erase(std::string_view name);
  void set_text(std::string value) { text_ = std::move(value); }
  /// Replaces the content with an empty mapping, preserving the name and location.
  void reset_to_mapping();
  /// Recursively sets line numbers to 0, for text that does not come from a file.
  void clear_line_numbers();
  /// Sets the dotted key of this node and updates those of its descendants.
  void set_dotted_key(const std::string& key);
  /// Returns the dotted key of the child with the given name or index.
  std::string get_child_key(std::string_view child) const;

  const std::string& as_string() const;
  double as_double() const;
  std::int64_t as_count() const;
  int as_int() const;
  bool as_bool() const;
  double as_probability() const;
  Nanoseconds as_duration() const;
  double as_bytes() const;
  double as_bytes_per_second() const;
  /// Resolves the path relative to the file that contains this node.
  std::filesystem::path as_path() const;
  const std::vector<ConfigNode>& as_sequence() const;
  /// Accepts a sequence of numbers or a single number.
  std::vector<double> as_doubles() const;
  Located<std::string> as_located_string() const { return {as_string(), location_}; }
  /// Returns the position of this scalar in `names`.
  std::size_t as_choice(std::span<const std::string_view> names) const;
  /// `names` must be in the order of the enumerators.
  template <class Enum>
  Enum as_enum(std::span<const std::string_view> names) const {
    return static_cast<Enum>(as_choice(names));
  }

  /// Throws an InputError: "found ...; expected `description`."
  [[noreturn]] void throw_expected(std::string_view description,
                                   ErrorCode code = errc::invalid_value) const;

 private:
  double as_quantity(std::span<const Unit> units, std::string_view example) const;

  NodeType type_;
  std::string name_;
  std::string text_;
  std::vector<ConfigNode> items_;
  SourceLocation location_;
};

/// Serializes a node's content injectively, ignoring source locations.
std::string make_cache_key(const ConfigNode& node);

}  // namespace meshgrad
