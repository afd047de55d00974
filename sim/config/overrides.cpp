#include "sim/config/overrides.hpp"

#include <algorithm>
#include <charconv>

#include "sim/config/yaml.hpp"
#include "sim/core/limits.hpp"
#include "sim/io/text_file.hpp"

namespace meshgrad {
namespace {

void assign_in_sequence(ConfigNode& sequence, std::string_view component,
                        std::string_view remaining, const ConfigNode& value) {
  std::vector<ConfigNode>& items = sequence.items();
  std::size_t first = 0;
  const auto [end, error] =
      std::from_chars(component.data(), component.data() + component.size(), first);
  if (component != "*" && (error != std::errc() || end != component.data() + component.size() ||
                           first >= items.size())) {
    throw InputError(
        errc::out_of_range,
        {value.location().file, value.location().line, sequence.get_child_key(component)},
        "{} is a list of {} items; expected a zero-based index, or * for all.",
        sequence.location().key, items.size());
  }
  const std::size_t last = component == "*" ? items.size() : first + 1;
  if (remaining.empty() && value.is_null()) {
    items.erase(items.begin() + first, items.begin() + last);
    return;
  }
  for (std::size_t i = first; i < last; ++i) {
    if (remaining.empty()) {
      items[i] = value;
      items[i].set_dotted_key(sequence.get_child_key(std::to_string(i)));
    } else {
      assign_dotted_key(items[i], remaining, value);
    }
  }
}

/// Whether the dotted pattern `outer` is a prefix of `inner`, where `*` matches any component.
/// With `allow_overlap`, either pattern may be the prefix.
bool covers_key(std::string_view outer, std::string_view inner, bool allow_overlap) {
  for (;;) {
    const std::string_view a = consume_token(outer, ".");
    const std::string_view b = consume_token(inner, ".");
    if (a.empty() || b.empty()) return a.empty() || allow_overlap;
    if (a != b && a != "*" && !(allow_overlap && b == "*")) return false;
  }
}

/// Removes the swept keys that `key` covers. Returns true if a remaining one would overwrite `key`.
bool remove_swept_keys(ConfigNode& sweep, std::string_view key) {
  const auto get_swept_key = [&](const ConfigNode& entry) {
    return sweep.is_sequence() && entry.is_scalar() ? entry.as_string() : entry.name();
  };
  std::erase_if(sweep.items(), [&](const ConfigNode& entry) {
    return covers_key(key, get_swept_key(entry), false);
  });
  ConfigNode* zipped = sweep.find("zip");
  return (zipped != nullptr && remove_swept_keys(*zipped, key)) ||
         std::ranges::any_of(sweep.items(), [&](const ConfigNode& entry) {
           return covers_key(key, get_swept_key(entry), true);
         });
}

}  // namespace

bool is_dotted_key(std::string_view key) {
  return !key.empty() && !key.starts_with('.') && !key.ends_with('.') &&
         std::ranges::count(key, '.') <= limits::kMaxNestingDepth;
}

void assign_dotted_key(ConfigNode& node, std::string_view key, const ConfigNode& value) {
  const std::string component(consume_token(key, "."));
  if (node.is_sequence()) return assign_in_sequence(node, component, key, value);
  if (!node.is_mapping()) {
    // Expand a name to `{kind: name}`. A numeric scalar is a shorthand, which the new keys replace.
    const ConfigNode original = node;
    node.reset_to_mapping();
    if (original.is_scalar() && original.as_string().find_first_of("0123456789") != 0)
      node.set("kind", original);
  }
  if (key.empty() && value.is_null()) return node.erase(component);
  if (key.empty()) {
    node.set(component, value);
    return;
  }
  if (!node.contains(component))
    node.set(component, ConfigNode(ConfigNode::NodeType::mapping, value.location()));
  assign_dotted_key(*node.find(component), key, value);
}

void apply_override(ConfigNode& document, const std::string& assignment) {
  constexpr const char* kSourceName = "--set";
  constexpr std::string_view kSweepPrefix = "sweep.";
  const std::size_t equals = assignment.find('=');
  const std::string_view key = trim(std::string_view(assignment).substr(0, equals));
  if (equals == std::string::npos || !is_dotted_key(key) ||
      trim(assignment.substr(equals + 1)).empty()) {
    throw InputError(errc::syntax_error, {kSourceName},
                     "found {}; expected KEY=VALUE, such as network.loss=5%.",
                     quote_text(assignment));
  }
  ConfigNode value = parse_yaml(assignment.substr(equals + 1), kSourceName);
  value.clear_line_numbers();

  ConfigNode* sweep = document.find("sweep");
  if (key.starts_with(kSweepPrefix)) {  // a swept key contains dots, so do not split it
    if (sweep == nullptr || !sweep->is_mapping()) {
      sweep = &document.set("sweep", ConfigNode(ConfigNode::NodeType::mapping, {kSourceName}));
    }
    const std::string swept_key(key.substr(kSweepPrefix.size()));
    ConfigNode* zipped = sweep->find("zip");
    ConfigNode& parent = zipped != nullptr && zipped->contains(swept_key) ? *zipped : *sweep;
    if (value.is_null()) return parent.erase(swept_key);
    parent.set(swept_key, std::move(value));
    return;
  }
  if (sweep != nullptr && remove_swept_keys(*sweep, key)) {
    // A single-valued swept key is applied after the broader key and appears as a result column.
    sweep->set(std::string(key), ConfigNode(ConfigNode::NodeType::sequence, {kSourceName}))
        .append(std::move(value));
    return;
  }
  assign_dotted_key(document, key, value);
}

}  // namespace meshgrad
