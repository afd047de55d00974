#pragma once

#include <span>
#include <string>
#include <vector>

namespace meshgrad {

/// A chart axis: maps values to positions and chooses the ticks.
class AxisScale {
 public:
  struct Tick {
    double value;
    std::string label;
    std::string exponent{};  ///< superscript after the label
  };

  /// Covers all plottable `values`. `snap_to_ticks` extends the range to the enclosing ticks.
  static AxisScale from_values(std::span<const double> values, bool is_log, bool snap_to_ticks);
  /// A categorical axis with `names` at 0, 1, 2, ...
  static AxisScale from_categories(std::span<const std::string> names);

  bool can_plot(double value) const;
  /// Maps the axis range to [0, 1]. On a log scale, returns -infinity for `value` <= 0.
  double normalize_value(double value) const;
  const std::vector<Tick>& ticks() const { return ticks_; }

 private:
  void add_linear_ticks(bool snap_to_ticks);
  void add_log_ticks(bool snap_to_ticks);

  bool is_log_ = false;
  double min_ = 0;  ///< on a log scale, min_ and max_ are base-10 logarithms
  double max_ = 1;
  std::vector<Tick> ticks_;
};

}  // namespace meshgrad
