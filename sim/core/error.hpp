#pragma once

#include <fmt/format.h>

#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/core/error_code.hpp"

namespace meshgrad {

/// Location of a value in the user's input. Fields that do not apply are empty or 0.
struct SourceLocation {
  std::string file{};
  int line = 0;       ///< 1-based
  std::string key{};  ///< dotted key, as in `--set`
};

/// An option that is checked later against another component, such as an agent's name.
template <class T>
struct Located {
  T value{};
  SourceLocation location{};
};

/// Returns "file:line: key: ", without the fields that are empty.
std::string format_location(const SourceLocation& location);

/// Invalid user input; the program exits with status 2. Logic and tests read the code, the location
/// and the values. `what()` is for display only.
class InputError : public std::runtime_error {
 public:
  template <class... Values>
  InputError(ErrorCode code, const SourceLocation& location, fmt::format_string<Values...> format,
             const Values&... values)
      : InputError(to_string_view(format), fmt::make_format_args(values...), code, location) {}

  ErrorCode code() const { return code_; }
  const SourceLocation& location() const { return location_; }
  /// The arguments of the message, each formatted on its own.
  const std::vector<std::string>& values() const { return values_; }
  /// Returns `what()` without the location, for display inside another message.
  std::string get_message() const { return what() + format_location(location_).size(); }
  /// Returns a copy whose message ends with `note` on a line of its own; `note` is also a value.
  InputError with_note(std::string note) const;

 private:
  /// fmt 9 has only the implicit conversion, which fmt 12 deprecates.
  static fmt::string_view to_string_view(const auto& format) {
    if constexpr (requires { format.get(); }) {
      return format.get();
    } else {
      return format;
    }
  }
  InputError(fmt::string_view format, fmt::format_args values, ErrorCode code,
             const SourceLocation& location);

  ErrorCode code_;
  SourceLocation location_;
  std::vector<std::string> values_;
};

/// Returns the name with the smallest edit distance to `input`, if a typo could explain it.
std::optional<std::string_view> find_similar_name(std::string_view input,
                                                  std::span<const std::string_view> names);
/// Returns "Did you mean 'b'? Allowed: a, b, c.", without the question if no name is similar.
std::string format_suggestion(std::string_view input, std::span<const std::string_view> allowed);

/// Quotes user input for a message: truncates it and escapes control characters and invalid UTF-8.
std::string quote_text(std::string_view text);

}  // namespace meshgrad
