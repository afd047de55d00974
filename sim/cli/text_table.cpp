#include "sim/cli/text_table.hpp"

#include <algorithm>

namespace meshgrad {
namespace {

std::size_t count_code_points(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string align_columns(const TextTable& rows, std::size_t first_numeric_column) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t c = 0; c < row.size(); ++c)
      widths[c] = std::max(widths[c], count_code_points(row[c]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t c = 0; c < row.size(); ++c) {
      const std::string padding(widths[c] - count_code_points(row[c]), ' ');
      line += (c >= first_numeric_column ? padding + row[c] : row[c] + padding) + "  ";
    }
    // Remove control characters, so that a label cannot inject terminal escape sequences.
    std::ranges::replace_if(line, [](unsigned char byte) { return byte < ' '; }, ' ');
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace meshgrad
