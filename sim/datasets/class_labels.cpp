#include "sim/datasets/class_labels.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

namespace meshgrad {
namespace {

bool is_integer_label(double label) { return label == std::floor(label); }

std::string format_classes(const LoadedData& data, std::span<const double> classes) {
  constexpr std::size_t kMaxListed = 5;
  const auto texts = classes | std::views::take(kMaxListed) |
                     std::views::transform([&](double label) { return data.format_label(label); });
  return fmt::format("{}{}", fmt::join(texts, ", "), classes.size() > kMaxListed ? ", ..." : "");
}

std::string format_label_hint(const LoadedData& data) {
  if (data.label_column.empty()) return "";
  return fmt::format(" The label column is {}; problem.label selects another.", data.label_column);
}

/// Returns the labels of the first `row_count` rows. Throws unless there are at least two.
std::vector<double> find_leading_classes(const LoadedData& data, int row_count,
                                         const SourceLocation& location) {
  std::vector<double> classes =
      find_distinct_labels(std::span(data.dataset.labels).first(row_count));
  if (classes.size() > 1) return classes;
  throw InputError(errc::invalid_labels, location,
                   "all training rows have the label {}; expected at least two classes.{}{}",
                   format_classes(data, classes),
                   row_count < data.train_row_count ? " Increase problem.rows." : "",
                   format_label_hint(data));
}

void check_test_labels(const LoadedData& data, std::span<const double> classes) {
  for (int row = data.train_row_count; row < data.dataset.row_count(); ++row) {
    const double label = data.dataset.labels[row];
    if (std::ranges::binary_search(classes, label)) continue;
    throw InputError(errc::invalid_labels, data.row_locations[row],
                     "found the test label {}; expected one of the training labels: {}.",
                     data.format_label(label), format_classes(data, classes));
  }
}

}  // namespace

bool can_be_class_labels(std::span<const double> labels) {
  constexpr std::size_t kSmallClassCount = 20;
  const std::vector<double> distinct = find_distinct_labels(labels);
  return distinct.size() <= 2 || (std::ranges::all_of(distinct, is_integer_label) &&
                                  distinct.size() <= std::max(kSmallClassCount, labels.size() / 2));
}

std::vector<double> find_binary_classes(const LoadedData& data, int row_count,
                                        const SourceLocation& location) {
  std::vector<double> classes = find_leading_classes(data, row_count, location);
  std::set<double> seen_labels;
  for (int row = 0; row < row_count && classes.size() > 2; ++row) {
    seen_labels.insert(data.dataset.labels[row]);
    if (seen_labels.size() <= 2) continue;
    throw InputError(errc::invalid_labels, data.row_locations[row],
                     "found a third label; logistic regression requires two. The data has {} "
                     "labels: {}. Use softmax for more classes, or least_squares for regression.{}",
                     classes.size(), format_classes(data, classes), format_label_hint(data));
  }
  check_test_labels(data, classes);
  return classes;
}

std::vector<double> find_classes(const LoadedData& data, int row_count,
                                 const SourceLocation& location) {
  const std::vector<double>& all_labels = data.dataset.labels;
  std::vector<double> labels = find_leading_classes(data, row_count, location);
  // A test class may be absent from the first `row_count` rows, but not from the training file.
  const auto train_labels = std::span(all_labels).first(data.train_row_count);
  const std::vector<double> train_classes = find_distinct_labels(train_labels);
  if (!can_be_class_labels(train_labels)) {
    const auto it = std::ranges::find_if_not(all_labels, is_integer_label);
    const int row = it == all_labels.end() ? 0 : static_cast<int>(it - all_labels.begin());
    throw InputError(errc::invalid_labels, data.row_locations[row],
                     "found the label {}, one of {} distinct values; expected class labels. Use "
                     "least_squares for regression.{}",
                     data.format_label(all_labels[row]), train_classes.size(),
                     format_label_hint(data));
  }
  check_test_labels(data, train_classes);
  labels.append_range(std::span(all_labels).subspan(data.train_row_count));
  return find_distinct_labels(labels);
}

}  // namespace meshgrad
