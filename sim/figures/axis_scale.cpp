#include "sim/figures/axis_scale.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>

namespace meshgrad {
namespace {

/// Differences of larger magnitudes could overflow.
constexpr double kMaxMagnitude = 1e300;

/// The smallest value >= `min_step` that is 1, 2 or 5 times a power of ten.
double round_up_step(double min_step) {
  const double power = std::pow(10, std::floor(std::log10(min_step)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= min_step) return factor * power;
  }
  return 10 * power;
}

std::string to_unicode_minus(const std::string& number) {
  return boost::algorithm::replace_all_copy(number, "-", "−");
}

std::string format_tick_label(double value, double max_magnitude) {
  for (const auto& [factor, prefix] : {std::pair(1e9, "G"), {1e6, "M"}, {1e3, "k"}}) {
    if (value != 0 && max_magnitude >= (factor == 1e3 ? 1e4 : factor) && max_magnitude < 1e12) {
      return to_unicode_minus(fmt::format("{:.6g}{}", value / factor, prefix));
    }
  }
  return to_unicode_minus(fmt::format("{:.7g}", value));
}

}  // namespace

AxisScale AxisScale::from_values(std::span<const double> values, bool is_log, bool snap_to_ticks) {
  AxisScale scale;
  scale.is_log_ = is_log;
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const double value : values) {
    if (!scale.can_plot(value)) continue;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  if (low > high) low = high = 1;
  scale.min_ = is_log ? std::log10(low) : low;
  scale.max_ = is_log ? std::log10(high) : high;
  if (scale.max_ - scale.min_ <= 1e-6 * std::abs(scale.max_) + 1e-300) {
    const double padding = is_log || std::abs(high) < 1e-290 ? 0.5 : 0.1 * std::abs(high);
    scale.min_ -= padding;
    scale.max_ += padding;
  }
  if (is_log) {
    scale.add_log_ticks(snap_to_ticks);
  } else {
    scale.add_linear_ticks(snap_to_ticks);
  }
  return scale;
}

AxisScale AxisScale::from_categories(std::span<const std::string> names) {
  constexpr std::size_t kMaxTicks = 24;
  AxisScale scale;
  scale.min_ = -0.5;
  scale.max_ = static_cast<double>(names.size()) - 0.5;
  for (std::size_t j = 0; j < names.size(); j += 1 + (names.size() - 1) / kMaxTicks) {
    scale.ticks_.push_back({static_cast<double>(j), names[j]});
  }
  return scale;
}

void AxisScale::add_linear_ticks(bool snap_to_ticks) {
  const double step = round_up_step((max_ - min_) / 6);
  if (snap_to_ticks) {
    min_ = std::floor(min_ / step + 1e-9) * step;
    max_ = std::ceil(max_ / step - 1e-9) * step;
  }
  for (auto j = std::llround(std::ceil(min_ / step - 1e-9));
       static_cast<double>(j) <= max_ / step + 1e-9; ++j) {
    const double value = static_cast<double>(j) * step;
    ticks_.push_back({value, format_tick_label(value, std::max(-min_, max_))});
  }
}

void AxisScale::add_log_ticks(bool snap_to_ticks) {
  if (snap_to_ticks || max_ - min_ < 0.5) {
    min_ = std::floor(min_ + 1e-9);
    max_ = std::ceil(max_ - 1e-9);
  }
  const int step = static_cast<int>(std::max(1.0, round_up_step((max_ - min_) / 9)));
  const bool has_decimal_labels = max_ - min_ < 2.5 && min_ > -4 && max_ < 5;
  for (auto power = static_cast<int>(std::floor(min_)); power <= max_ + 1e-9; ++power) {
    for (const double factor : {1, 2, 5}) {
      const double value = factor * std::pow(10, power);
      if (power % step != 0 || std::abs(normalize_value(value) - 0.5) > 0.5 + 1e-9) continue;
      if (has_decimal_labels) {
        ticks_.push_back({value, format_tick_label(value, 0)});
      } else if (factor == 1) {
        ticks_.push_back({value, "10", to_unicode_minus(std::to_string(power))});
      }
    }
  }
}

bool AxisScale::can_plot(double value) const {
  return std::abs(value) <= kMaxMagnitude && (!is_log_ || value >= 1 / kMaxMagnitude);
}

double AxisScale::normalize_value(double value) const {
  if (is_log_ && value <= 0) return -HUGE_VAL;
  return ((is_log_ ? std::log10(value) : value) - min_) / (max_ - min_);
}

}  // namespace meshgrad
