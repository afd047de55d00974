#pragma once

#include <functional>
#include <string_view>

#include "sim/config/config_node.hpp"

namespace meshgrad {

using FileVisitor = std::function<void(ConfigNode& file, std::string_view key)>;

/// Calls `visit` on each scalar that names an existing file, with its file key (such as `path`).
/// Uses key names, not schemas, so it also works on sweeps and unvalidated sections.
/// `file_key` is the nearest such key among the ancestors of `node`.
void for_each_input_file(ConfigNode& node, const FileVisitor& visit,
                         std::string_view file_key = {});

/// Makes paths absolute and inlines rule files, so that the document does not depend on its
/// directory or on later edits to rules. Swept files are labeled with their original paths.
ConfigNode resolve_input_paths(ConfigNode document);

}  // namespace meshgrad
