#include "sim/cli/console_summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/analysis/comparison_table.hpp"

namespace meshgrad {
namespace {

constexpr int kMaxTablePoints = 8;
constexpr int kMaxLinePoints = 32;

std::string format_line(const std::string& text) {
  return text.empty() ? "" : align_columns({{text}});
}

}  // namespace

ConsoleSummary::ConsoleSummary(const StudyPlan& plan)
    : plan_(plan), warnings_(plan.manifest(), plan.sweep().point_count() <= kMaxTablePoints) {}

void ConsoleSummary::add_comparison(const Comparison& comparison) {
  const ComparisonTable table(comparison);
  const std::string point = plan_.sweep().describe_point(comparison.point);
  if (plan_.sweep().point_count() <= kMaxTablePoints) {
    TextTable rows{table.header};
    rows.append_range(table.rows);
    body_ += fmt::format(
        "\n{}{}{}{}", format_line(point), align_columns(rows, ComparisonTable::kFirstNumericColumn),
        point.empty() && !table.verdict.empty() ? "\n" : "", format_line(table.verdict));
  } else if (plan_.sweep().point_count() <= kMaxLinePoints && !table.verdict.empty()) {
    body_ += fmt::format("{}{}", body_.empty() ? "\n" : "",
                         format_line(fmt::format("{}: {}", point, table.verdict)));
  } else if (plan_.sweep().point_count() <= kMaxLinePoints) {
    // There is no ranking within this point, so compare the points in one table.
    if (rows_.empty()) {
      rows_.push_back({"point"});
      rows_[0].append_range(std::span(table.header).first(table.first_breakdown_column));
    }
    for (const auto& cells : table.rows) {
      rows_.push_back({point});
      for (std::size_t c = 1; c < rows_[0].size(); ++c) {
        const auto column = std::ranges::find(table.header, rows_[0][c]) - table.header.begin();
        rows_.back().push_back(column < std::ssize(cells) ? cells[column] : "-");
      }
    }
  }
  if (!table.verdict.empty()) ++win_counts_[get_winner_label(comparison)];
  warnings_.add(comparison);
}

std::string ConsoleSummary::to_string() const {
  const int point_count = plan_.sweep().point_count();
  std::string text = format_line(fmt::format(
      "{}: {} run{}{}{}", plan_.name(), plan_.run_count(), plan_.run_count() == 1 ? "" : "s",
      point_count > 1 ? fmt::format(" at {} points", point_count) : "",
      plan_.run_count() > std::ssize(plan_.configurations())
          ? "; means over trials, with 95% intervals"
          : ""));
  text += body_;
  if (!rows_.empty()) text += "\n" + align_columns(rows_, 1 + ComparisonTable::kFirstNumericColumn);
  if (point_count > kMaxTablePoints) {
    TextTable wins{{"winner", "points"}};
    for (const auto& [label, count] : win_counts_) wins.push_back({label, std::to_string(count)});
    text += fmt::format("\n{}comparison.md has a table for each point.\n",
                        win_counts_.empty() ? "" : align_columns(wins, 1));
  }
  const std::vector<std::string> warnings = warnings_.format_messages();
  if (!warnings.empty()) text += '\n';
  for (const std::string& warning : warnings) text += format_line(warning);
  return text;
}

}  // namespace meshgrad
