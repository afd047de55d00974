#include "sim/datasets/raw_table.hpp"

namespace meshgrad {

int RawTable::Column::intern_string(std::string_view text) {
  if (const auto it = string_indices.find(text); it != string_indices.end()) return it->second;
  strings.push_back({std::string(text)});
  return string_indices[strings.back().text] = static_cast<int>(strings.size()) - 1;
}

void RawTable::start_file(std::vector<Column> file_columns, const SourceLocation& location) {
  if (columns.empty()) {
    columns = std::move(file_columns);
    return;
  }
  if (file_columns.size() != columns.size()) {
    throw InputError(errc::size_mismatch, location,
                     "found {} columns; expected {}, as in the previous file.", file_columns.size(),
                     columns.size());
  }
  for (std::size_t c = 0; c < file_columns.size(); ++c) {
    if (!file_columns[c].name.empty() && !columns[c].name.empty() &&
        file_columns[c].name != columns[c].name) {
      throw InputError(errc::unknown_name, location,
                       "found column {}; expected {}. All files need the same column order.",
                       quote_text(file_columns[c].name), quote_text(columns[c].name));
    }
    for (const StringValue& value : file_columns[c].strings) columns[c].intern_string(value.text);
  }
}

void RawTable::add_string(int column, std::string_view text) {
  const int index = columns[column].intern_string(text);
  StringValue& value = columns[column].strings[index];
  if (value.count++ == 0) value.first_row = cells.row_count();
  cells.add_entry(~column, index);
}

void RawTable::end_row(const SourceLocation& location) {
  cells.end_row(0);
  row_locations.add(location);
}

std::string RawTable::describe_column(int column) const {
  return columns[column].name.empty() ? std::to_string(column) : quote_text(columns[column].name);
}

}  // namespace meshgrad
