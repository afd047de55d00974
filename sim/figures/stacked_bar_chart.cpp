#include "sim/figures/stacked_bar_chart.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "sim/core/units.hpp"
#include "sim/figures/svg_writer.hpp"

namespace meshgrad {

std::string StackedBarChart::to_svg() const {
  constexpr std::array kFillColors{"#1b2a41", "#0072b2", "#9fd3f2", "#e07b1f", "#e6e6e6"};
  constexpr std::array kTextColors{"#fff", "#fff", "#222", "#222", "#222"};
  constexpr double kChartWidth = 460;
  constexpr double kRowHeight = 30;
  const auto sum_seconds = [](const Bar& bar) {
    return std::reduce(bar.seconds.begin(), bar.seconds.end());
  };
  double name_width = 0;
  double max_seconds = 0;
  for (const Bar& bar : bars) {
    name_width = std::clamp(SvgWriter::estimate_text_width(bar.name), name_width, 150.0);
    max_seconds = std::max(max_seconds, sum_seconds(bar));
  }

  SvgWriter svg;
  const double left = name_width + 16;
  double y = 8;
  for (const Bar& bar : bars) {
    svg.add_text(left - 8, y + 11, SvgWriter::elide_text(bar.name, name_width),
                 SvgWriter::Anchor::end);
    double x = left;
    for (std::size_t segment = 0; segment < segment_names.size(); ++segment) {
      const double width = bar.seconds[segment] / max_seconds * (kChartWidth - left - 62);
      if (width > 0.05) svg.add_rect(x, y, width, 22, kFillColors[segment]);
      if (width > 32) {
        svg.add_text(x + width / 2, y + 11,
                     fmt::format("{:.0f}%", 100 * bar.seconds[segment] / sum_seconds(bar)),
                     SvgWriter::Anchor::middle, fmt::format("fill=\"{}\"", kTextColors[segment]));
      }
      x += width;
    }
    svg.add_text(x + 6, y + 11, format_seconds(sum_seconds(bar)));
    y += kRowHeight;
  }
  LegendLayout legend(8, y + 2, kChartWidth - 8);
  for (std::size_t segment = 0; segment < segment_names.size(); ++segment) {
    const auto has_segment = [&](const Bar& bar) {
      return bar.seconds[segment] > 1e-4 * max_seconds;
    };
    if (std::ranges::none_of(bars, has_segment)) continue;
    const LegendLayout::Point swatch = legend.add_entry(svg, 12, segment_names[segment]);
    svg.add_rect(swatch.x, swatch.y - 6, 12, 12, kFillColors[segment]);
  }
  return svg.to_document(kChartWidth, legend.get_bottom() + 6, title);
}

}  // namespace meshgrad
