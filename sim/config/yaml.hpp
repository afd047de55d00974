// YAML parsing and serialization. This is the only module that uses yaml-cpp.
#pragma once

#include <filesystem>
#include <string>

#include "sim/config/config_node.hpp"

namespace meshgrad {

/// Rejects duplicate keys and expands aliases and `<<`. `file` is used in source locations.
ConfigNode parse_yaml(const std::string& text, const std::string& file);
ConfigNode load_yaml(const std::filesystem::path& path);

std::string to_yaml(const ConfigNode& node);
/// Serializes in single-line flow style.
std::string to_flow_yaml(const ConfigNode& node);

}  // namespace meshgrad
