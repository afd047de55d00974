// Formatting of the fields of every CSV file that meshgrad writes.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace meshgrad {

/// Quotes `text` where CSV requires it, and prefixes an apostrophe if a spreadsheet would evaluate
/// it as a formula.
std::string escape_csv_field(std::string_view text);
/// Like escape_csv_field, but reversible: a reader restores `name` by removing a leading
/// apostrophe, even if it trims cells and skips comments.
std::string escape_csv_name(std::string_view name);
/// Escapes each of `texts` and concatenates them, each with a leading comma.
std::string join_csv_fields(std::span<const std::string> texts);

/// Appends a comma and the shortest digits that round-trip. Nullopt and NaN give an empty field.
void append_csv_double(fmt::memory_buffer& out, std::optional<double> value);
void append_csv_integer(fmt::memory_buffer& out, std::optional<std::int64_t> value);

}  // namespace meshgrad
