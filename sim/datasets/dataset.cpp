#include "sim/datasets/dataset.hpp"

#include <algorithm>
#include <set>

#include "sim/core/limits.hpp"
#include "sim/core/memory_limit.hpp"

namespace meshgrad {

void Dataset::add_row(const Dataset& source, int row) {
  if (source.pixels.empty()) {
    source.for_each_entry(row, [&](int column, double value) { add_entry(column, value); });
    return end_row(source.labels[row]);
  }
  // Branchless compaction: zero pixels are unpredictable, so they are written and then overwritten.
  std::size_t next = columns.size();
  columns.resize(next + source.feature_count);
  values.resize(columns.size());
  const std::span<const std::uint8_t> bytes = source.get_image(row);
  for (int d = 0; d < std::ssize(bytes); ++d) {
    columns[next] = d;
    values[next] = kPixelIntensities[bytes[d]];
    next += bytes[d] != 0 ? 1 : 0;
  }
  columns.resize(next);
  values.resize(next);
  end_row(source.labels[row]);
}

void Dataset::reserve_entries(std::size_t entry_count, const SourceLocation& location) {
  const std::size_t total_count = values.size() + entry_count;
  check_entry_count(location, static_cast<double>(total_count));
  if (total_count <= values.capacity()) return;
  columns.reserve(total_count + values.size() / 2);  // geometric growth over files
  values.reserve(total_count + values.size() / 2);
}

std::int64_t LoadedData::count_stored_entries() const {
  return std::ssize(dataset.values) + std::ssize(dataset.pixels) -
         std::ranges::count(dataset.pixels, 0);
}

std::string LoadedData::format_label(double label) const {
  return class_names.empty() ? fmt::format("{}", label)
                             : quote_text(class_names[static_cast<std::size_t>(label)]);
}

std::vector<double> find_distinct_labels(std::span<const double> labels) {
  const std::set<double> distinct(labels.begin(), labels.end());
  return {distinct.begin(), distinct.end()};
}

void check_entry_count(const SourceLocation& location, double entry_count, double bytes_per_entry) {
  constexpr std::string_view kHint = "Use fewer rows or features.";
  if (entry_count > limits::kMaxElements) {
    throw InputError(errc::limit_exceeded, location,
                     "the data has {:.0f} entries; the limit is {}. {}", entry_count,
                     limits::kMaxElements, kHint);
  }
  check_memory(location, entry_count * bytes_per_entry,
               fmt::format("storing {:.0f} entries", entry_count), kHint);
}

}  // namespace meshgrad
