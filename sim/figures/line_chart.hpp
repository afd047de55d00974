#pragma once

#include <string>
#include <vector>

namespace meshgrad {

/// A line or scatter chart with confidence intervals, rendered as SVG.
struct LineChart {
  struct Series {
    /// `curve` draws its confidence interval as a band, `points` as error bars. `theory` and
    /// `background` are thin lines.
    enum class Kind { curve, points, theory, background };

    Kind kind;
    std::string name;  ///< empty for no legend entry
    std::size_t style_index;
    std::vector<double> x;
    std::vector<double> y;          ///< NaN leaves a gap
    std::vector<double> margins{};  ///< half-widths of the confidence intervals of y
  };

  bool has_points() const;
  std::string to_svg() const;

  std::string title;
  std::string x_title;
  std::string y_title;
  bool is_log_x = false;
  bool is_log_y = false;
  /// If not empty, x values are indices into this list and points are not connected.
  std::vector<std::string> x_categories{};
  std::vector<Series> series{};
};

}  // namespace meshgrad
