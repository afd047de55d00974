#pragma once

#include <string>
#include <vector>

#include "sim/analysis/comparison.hpp"

namespace meshgrad {

/// A Comparison formatted as text cells, shared by the terminal, Markdown and LaTeX outputs.
struct ComparisonTable {
  /// Columns from this index on are numeric.
  static constexpr std::size_t kFirstNumericColumn = 2;

  explicit ComparisonTable(const Comparison& comparison);

  std::vector<std::string> header;
  std::vector<std::vector<std::string>> rows;  ///< one per algorithm
  std::size_t first_breakdown_column = 0;      ///< index of the first time-breakdown column
  /// Sentences that give the winner and its margin, or the reason that there is no clear winner.
  std::string verdict;
};

/// Formats "mean ± margin" to three significant digits, in a unit chosen for `column`.
std::string format_estimate(std::string_view column,
                            const std::optional<ConfidenceInterval>& estimate);

}  // namespace meshgrad
