#include "sim/io/csv_format.hpp"

#include <fmt/compile.h>

#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>

#include "sim/core/units.hpp"

namespace meshgrad {
namespace {

std::string quote_field(std::string_view text, bool needs_apostrophe, std::string_view special) {
  std::string field = fmt::format("{}{}", needs_apostrophe ? "'" : "", text);
  if (field.find_first_of(special) == std::string::npos) return field;
  return fmt::format("\"{}\"", boost::algorithm::replace_all_copy(field, "\"", "\"\""));
}

}  // namespace

std::string escape_csv_field(std::string_view text) {
  const bool is_formula = text.find_first_of("=+-@\t\r") == 0 && !parse_decimal(text);
  return quote_field(text, is_formula, ",;\"\n\r\t");
}

std::string escape_csv_name(std::string_view name) {
  return quote_field(name, name.find_first_of("=+-@' \t\r\n") == 0, ",;\"#% \t\r\n");
}

std::string join_csv_fields(std::span<const std::string> texts) {
  std::string fields;
  for (const std::string& text : texts) fields.append(",").append(escape_csv_field(text));
  return fields;
}

// Formatting into a local array is faster than formatting through the buffer's iterator.
void append_csv_double(fmt::memory_buffer& out, std::optional<double> value) {
  std::array<char, 32> field{','};
  char* end = &field[1];
  if (value && !std::isnan(*value)) end = fmt::format_to(end, FMT_COMPILE("{}"), *value);
  out.append(field.data(), end);
}

void append_csv_integer(fmt::memory_buffer& out, std::optional<std::int64_t> value) {
  std::array<char, 32> field{','};
  out.append(field.data(),
             value ? fmt::format_to(&field[1], FMT_COMPILE("{}"), *value) : &field[1]);
}

}  // namespace meshgrad
