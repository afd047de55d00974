#pragma once

#include <string>
#include <vector>

namespace meshgrad {

using TextTable = std::vector<std::vector<std::string>>;

/// Formats `rows` as aligned columns, right-aligned from `first_numeric_column` on.
std::string align_columns(const TextTable& rows,
                          std::size_t first_numeric_column = std::string::npos);

}  // namespace meshgrad
