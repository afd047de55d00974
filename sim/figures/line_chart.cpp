#include "sim/figures/line_chart.hpp"

#include <algorithm>
#include <cmath>

#include "sim/figures/axis_scale.hpp"
#include "sim/figures/series_style.hpp"
#include "sim/figures/svg_writer.hpp"

namespace meshgrad {
namespace {

using Series = LineChart::Series;
using Anchor = SvgWriter::Anchor;

constexpr double kWidth = 460;
constexpr double kLeft = 66;
constexpr double kRight = kWidth - 18;
constexpr double kTop = 14;
constexpr double kBottom = kTop + 250;
constexpr std::string_view kGridColor = "#e4e4e4";

double get_margin(const Series& series, std::size_t j) {
  return j < series.margins.size() && std::isfinite(series.margins[j]) ? series.margins[j] : 0;
}

AxisScale fit_x_scale(const LineChart& chart) {
  if (!chart.x_categories.empty()) return AxisScale::from_categories(chart.x_categories);
  std::vector<double> values;
  for (const Series& series : chart.series) values.append_range(series.x);
  return AxisScale::from_values(values, chart.is_log_x, false);
}

/// Caps the range, so that a diverging run or a loose bound does not flatten the other series.
AxisScale fit_y_scale(const LineChart& chart) {
  double first_y = 1;
  for (const Series& series : chart.series) {
    if (series.kind == Series::Kind::curve && !series.y.empty())
      first_y = std::max(first_y, series.y.front());
    if (series.kind == Series::Kind::points) first_y = HUGE_VAL;
  }
  const double max_value = first_y * (chart.is_log_y ? 1e6 : 10);
  std::vector<double> values;
  for (const Series& series : chart.series) {
    for (std::size_t j = 0; j < series.y.size(); ++j) {
      const double margin = series.kind == Series::Kind::points ? get_margin(series, j) : 0;
      for (const double offset : {margin, 0.0, chart.is_log_y ? 0 : -margin})
        values.push_back(std::min(series.y[j] + offset, max_value));
    }
  }
  return AxisScale::from_values(values, chart.is_log_y, true);
}

class LineChartRenderer {
 public:
  explicit LineChartRenderer(const LineChart& chart)
      : chart_(chart), x_scale_(fit_x_scale(chart)), y_scale_(fit_y_scale(chart)) {}

  std::string render() {
    const double bottom = draw_axes();
    svg_.add_markup(
        "<clipPath id=\"plot\"><rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\"/></clipPath>\n"
        "<g clip-path=\"url(#plot)\" fill=\"none\" stroke-linejoin=\"round\">\n",
        kLeft, kTop, kRight - kLeft, kBottom - kTop);
    for (const Series& series : chart_.series) draw_interval(series);
    for (const Series& series : chart_.series) {
      if (chart_.x_categories.empty()) draw_line(series, make_path(series));
    }
    svg_.add_markup("</g>\n");
    for (const Series& series : chart_.series) draw_markers(series);
    return svg_.to_document(kWidth, draw_legend(bottom) + 6, chart_.title);
  }

 private:
  /// On a categorical axis, each series is offset horizontally so that equal values do not overlap.
  double map_x(const Series& series, std::size_t j) const {
    const auto count = static_cast<double>(chart_.series.size());
    const auto offset = static_cast<double>(&series - chart_.series.data()) - (count - 1) / 2;
    return map_x(series.x[j] +
                 (chart_.x_categories.empty() ? 0 : offset * std::min(0.12, 0.7 / count)));
  }
  double map_x(double x) const { return kLeft + x_scale_.normalize_value(x) * (kRight - kLeft); }
  double map_y(double y) const {
    return kBottom - std::clamp(y_scale_.normalize_value(y), -10.0, 10.0) * (kBottom - kTop);
  }
  bool is_plottable(const Series& series, std::size_t j) const {
    return x_scale_.can_plot(series.x[j]) && y_scale_.can_plot(series.y[j]);
  }

  void draw_tick_label(double x, double y, const AxisScale::Tick& tick, Anchor anchor) {
    if (tick.exponent.empty()) return svg_.add_text(x, y, tick.label, anchor);
    svg_.add_markup(
        "<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\">10<tspan dy=\"-5\" "
        "font-size=\"9\">{}</tspan></text>\n",
        x, y + 5, anchor == Anchor::end ? "end" : "middle", tick.exponent);
  }

  /// Returns the y coordinate of the bottom of the axis labels.
  double draw_axes() {
    for (const AxisScale::Tick& tick : y_scale_.ticks()) {
      svg_.add_line(kLeft, map_y(tick.value), kRight, map_y(tick.value), kGridColor);
      draw_tick_label(kLeft - 6, map_y(tick.value), tick, Anchor::end);
    }
    constexpr double kMaxTickWidth = 110;
    double label_width = 0;
    for (const AxisScale::Tick& tick : x_scale_.ticks())
      label_width = std::max(label_width, SvgWriter::estimate_text_width(tick.label));
    const bool is_rotated =
        !chart_.x_categories.empty() &&
        (label_width + 4) * static_cast<double>(x_scale_.ticks().size()) > kRight - kLeft;
    for (const AxisScale::Tick& tick : x_scale_.ticks()) {
      const double x = map_x(tick.value);
      svg_.add_line(x, kTop, x, kBottom, kGridColor);
      if (is_rotated) {
        svg_.add_text(x, kBottom + 10, SvgWriter::elide_text(tick.label, kMaxTickWidth),
                      Anchor::end,
                      fmt::format("transform=\"rotate(-40 {:.1f} {})\"", x, kBottom + 10));
      } else {
        draw_tick_label(x, kBottom + 13, tick, Anchor::middle);
      }
    }
    svg_.add_markup("<path d=\"M{} {}V{}H{}\" fill=\"none\" stroke=\"#222\"/>\n", kLeft, kTop,
                    kBottom, kRight);
    const double bottom =
        kBottom + 32 + (is_rotated ? 0.62 * std::min(label_width, kMaxTickWidth) : 0);
    svg_.add_text((kLeft + kRight) / 2, bottom,
                  SvgWriter::elide_text(chart_.x_title, kRight - kLeft), Anchor::middle);
    constexpr double kMiddle = (kTop + kBottom) / 2;
    svg_.add_text(11, kMiddle, chart_.y_title, Anchor::middle,
                  fmt::format("transform=\"rotate(-90 11.0 {:.1f})\"", kMiddle));
    return bottom + 12;
  }

  std::string make_path(const Series& series) const {
    std::string path;
    for (std::size_t j = 0; j < series.y.size(); ++j) {
      if (!is_plottable(series, j)) continue;
      path += fmt::format("{}{:.1f} {:.1f}", j > 0 && is_plottable(series, j - 1) ? 'L' : 'M',
                          map_x(series, j), map_y(series.y[j]));
    }
    return path;
  }

  void draw_line(const Series& series, const std::string& path) {
    const SeriesStyle style(series.style_index);
    const bool is_thin =
        series.kind == Series::Kind::theory || series.kind == Series::Kind::background;
    const std::string_view dashes =
        series.kind == Series::Kind::theory ? "1 3" : (is_thin ? "" : style.dashes);
    if (path.empty()) return;
    svg_.add_markup("<path d=\"{}\" stroke=\"{}\" stroke-width=\"{}\"{}/>\n", path,
                    series.kind == Series::Kind::background ? "#aaa" : style.color,
                    is_thin ? 1.1 : 1.7,
                    dashes.empty() ? "" : fmt::format(" stroke-dasharray=\"{}\"", dashes));
  }

  void draw_interval(const Series& series) {
    std::string upper;
    std::string lower;
    for (std::size_t j = 0; j < series.y.size(); ++j) {
      if (!is_plottable(series, j) || series.margins.empty() || map_y(series.y[j]) < kTop) continue;
      const double top = map_y(series.y[j] + get_margin(series, j));
      const double lower_bound = series.y[j] - get_margin(series, j);
      const double bottom = map_y(y_scale_.can_plot(lower_bound) ? lower_bound : series.y[j]);
      if (series.kind == Series::Kind::points) {
        svg_.add_line(map_x(series, j), top, map_x(series, j), bottom,
                      SeriesStyle(series.style_index).color);
      } else {
        upper += fmt::format("{}{:.1f} {:.1f}", upper.empty() ? 'M' : 'L', map_x(series, j), top);
        lower.insert(0, fmt::format("L{:.1f} {:.1f}", map_x(series, j), bottom));
      }
    }
    if (upper.empty()) return;
    svg_.add_markup("<path d=\"{}{}z\" fill=\"{}\" fill-opacity=\"0.18\"/>\n", upper, lower,
                    SeriesStyle(series.style_index).color);
  }

  void draw_marker(const Series& series, double x, double y) {
    const SeriesStyle style(series.style_index);
    svg_.add_markup(
        "<path d=\"{}\" transform=\"translate({:.1f} {:.1f})\" fill=\"{}\" stroke=\"{}\"/>\n",
        style.marker, x, y, series.kind == Series::Kind::theory ? "none" : style.color,
        series.kind == Series::Kind::theory ? style.color : "none");
  }

  /// Markers on a dense series are spaced out, with a different phase for each series.
  void draw_markers(const Series& series) {
    if (series.kind == Series::Kind::background) return;
    const bool is_sparse = !chart_.x_categories.empty() ||
                           (series.kind != Series::Kind::theory &&
                            series.y.size() <= (series.kind == Series::Kind::points ? 40 : 8));
    constexpr double kMarkerSpacing = 75;
    const auto series_index = static_cast<double>(&series - chart_.series.data());
    double distance_to_next = kMarkerSpacing * std::fmod(0.3 + 0.618 * series_index, 1);
    for (std::size_t j = 0; j < series.y.size(); ++j) {
      if (!is_plottable(series, j) || map_y(series.y[j]) < kTop - 1) continue;
      if (j > 0 && is_plottable(series, j - 1)) {
        // The vertical distance is signed, so that noise cancels instead of crowding the markers.
        distance_to_next -= map_x(series, j) - map_x(series, j - 1) +
                            0.6 * (map_y(series.y[j]) - map_y(series.y[j - 1]));
      }
      if (!is_sparse && distance_to_next > 0) continue;
      draw_marker(series, map_x(series, j), map_y(series.y[j]));
      distance_to_next = kMarkerSpacing;
    }
  }

  double draw_legend(double top) {
    constexpr double kSwatchWidth = 30;
    LegendLayout legend(16, top, kWidth - 8);
    for (const Series& series : chart_.series) {
      if (series.name.empty()) continue;
      const auto [x, y] = legend.add_entry(svg_, kSwatchWidth, series.name);
      if (chart_.x_categories.empty())
        draw_line(series, fmt::format("M{:.1f} {:.1f}h{}", x, y, kSwatchWidth));
      if (series.kind != Series::Kind::background) draw_marker(series, x + kSwatchWidth / 2, y);
    }
    return legend.get_bottom();
  }

  const LineChart& chart_;
  AxisScale x_scale_;
  AxisScale y_scale_;
  SvgWriter svg_;
};

}  // namespace

bool LineChart::has_points() const {
  return std::ranges::any_of(series, [&](const Series& line) {
    return line.kind != Series::Kind::theory && std::ranges::any_of(line.y, [&](double y) {
             return std::isfinite(y) && (y > 0 || !is_log_y);
           });
  });
}

std::string LineChart::to_svg() const { return LineChartRenderer(*this).render(); }

}  // namespace meshgrad
