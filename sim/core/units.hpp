// Parsing and formatting of numbers and quantities with units.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace meshgrad {

/// Simulated time. It is an integer so that sums do not depend on the order of addition.
using Nanoseconds = std::int64_t;

inline constexpr Nanoseconds kMillisecond = 1'000'000;
inline constexpr Nanoseconds kSecond = 1'000'000'000;
inline constexpr Nanoseconds kYear = kSecond * 3600 * 24 * 365;
/// Upper bound on a single delay. Samples from heavy-tailed distributions are clamped to it.
inline constexpr Nanoseconds kMaxDelay = kYear;
/// Upper bound on simulated time. The sum of two such times does not overflow.
inline constexpr Nanoseconds kNever = 100 * kYear;

inline double to_seconds(Nanoseconds time) { return static_cast<double>(time) / kSecond; }

struct Unit {
  std::string_view symbol;
  double factor;  ///< size in base units
};

std::span<const Unit> get_duration_units();  ///< base: nanoseconds
std::span<const Unit> get_size_units();      ///< base: bytes
std::span<const Unit> get_rate_units();      ///< base: bytes per second

std::string_view trim(std::string_view text);

/// Parses a finite decimal number, such as `-2`, `+0.5` or `1e6`.
std::optional<double> parse_decimal(std::string_view text);
/// Parses a decimal number or a fraction such as `1/3`.
std::optional<double> parse_number(std::string_view text);
/// Parses a number followed by one of `units` into base units. Only 0 may omit the unit.
std::optional<double> parse_quantity(std::string_view text, std::span<const Unit> units);

/// Return the largest unit that does not exceed the value. The factor is in seconds or bytes.
Unit select_time_unit(double seconds);
Unit select_size_unit(double bytes);

/// Format with three significant digits and a unit: `1.25 s`, `102 kB`.
std::string format_seconds(double seconds);
std::string format_bytes(double bytes);

}  // namespace meshgrad
