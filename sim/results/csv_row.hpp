// Formats any row type of the column schema as CSV.
#pragma once

#include <fmt/ranges.h>

#include "sim/io/csv_format.hpp"
#include "sim/io/spill_buffer.hpp"
#include "sim/results/columns.hpp"

namespace meshgrad {

/// Appends a comma and `value`. Only a std::string can hold user input, so only it is escaped.
template <class T>
void append_csv_field(TextBuffer& out, const T& value) {
  if constexpr (requires { value.has_value(); }) {
    value.has_value() ? append_csv_field(out, *value) : out.push_back(',');
  } else if constexpr (std::floating_point<T>) {
    append_csv_double(out, value);
  } else if constexpr (std::signed_integral<T>) {
    append_csv_integer(out, value);
  } else if constexpr (std::same_as<T, std::string>) {
    append_csv_field(out, std::string_view(escape_csv_field(value)));
  } else if constexpr (std::same_as<T, RunStatus>) {
    append_csv_field(out, kRunStatusNames[std::to_underlying(value)]);
  } else if constexpr (std::same_as<T, std::vector<Note>>) {
    std::string text;
    for (const Note& note : value) {
      text += fmt::format("{}{} [{}]", text.empty() ? "" : " ", note.message, note.code);
    }
    append_csv_field(out, text);
  } else if constexpr (std::same_as<T, std::span<const std::string>>) {
    out.push_back(',');
    for (const std::string& name : value) {
      if (&name != value.data()) out.push_back(' ');
      out.append(name);
    }
  } else if constexpr (std::same_as<T, bool>) {
    append_csv_field(out, std::string_view(value ? "true" : "false"));
  } else {
    out.push_back(',');
    out.append(std::string_view(value));
  }
}

/// Appends `prefix`, which has the leading fields, and the fields of `row`, without a newline.
void append_csv_row(TextBuffer& out, std::string_view prefix, const auto& row) {
  out.append(prefix);
  row.for_each_column([&](std::string_view, const auto& value) { append_csv_field(out, value); });
}

/// Returns `prefix` followed by the column names of `row`, without a newline.
std::string make_csv_header(std::string prefix, const auto& row) {
  row.for_each_column([&](std::string_view name, const auto&) { prefix.append(",").append(name); });
  return prefix;
}

}  // namespace meshgrad
