#pragma once

#include <string>
#include <string_view>

#include "sim/config/config_node.hpp"

namespace meshgrad {

bool is_dotted_key(std::string_view key);

/// In `key`, an integer indexes a sequence and `*` selects all items. A null `value` erases.
void assign_dotted_key(ConfigNode& node, std::string_view key, const ConfigNode& value);

/// Applies one `--set KEY=VALUE`, where VALUE is YAML. Removes KEY from the sweep if it is swept.
void apply_override(ConfigNode& document, const std::string& assignment);

}  // namespace meshgrad
