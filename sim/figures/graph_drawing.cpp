#include "sim/figures/graph_drawing.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include "sim/figures/series_style.hpp"
#include "sim/figures/svg_writer.hpp"

namespace meshgrad {

std::string GraphDrawing::to_svg(std::string_view title) const {
  constexpr double kSideLength = 320;
  constexpr std::size_t kMaxLabels = 36;
  const bool is_labeled = positions.size() <= kMaxLabels;
  // An index fits inside its node; other names are drawn above it.
  bool has_names = false;
  for (std::size_t i = 0; i < names.size(); ++i) has_names |= names[i] != std::to_string(i);
  const double radius = is_labeled && !has_names ? 10 : (positions.size() <= 128 ? 4 : 2.5);
  const double side_margin = is_labeled && has_names ? 50 : 16;
  double top = 1;
  for (const auto& position : positions) top = std::min(top, position[1]);
  const auto project = [&](int agent) {
    return std::complex(side_margin + kSideLength * positions[agent][0],
                        20 + kSideLength * (positions[agent][1] - top));
  };

  SvgWriter svg;
  std::string edge_path;
  std::string arrow_path;
  for (const auto [from, to] : edges) {
    edge_path += fmt::format("M{:.1f} {:.1f}L{:.1f} {:.1f}", project(from).real(),
                             project(from).imag(), project(to).real(), project(to).imag());
    if (!is_directed || !is_labeled) continue;
    const std::complex<double> direction = std::polar(1.0, std::arg(project(from) - project(to)));
    for (const double offset : {0.0, -2.6, 2.6}) {
      const auto corner =
          project(to) + direction * std::complex(radius + (offset == 0 ? 1 : 9), offset);
      arrow_path +=
          fmt::format("{}{:.1f} {:.1f}", offset == 0 ? 'M' : 'L', corner.real(), corner.imag());
    }
  }
  svg.add_markup("<path d=\"{}\" fill=\"none\" stroke=\"#888\" stroke-width=\"{}\"/>\n", edge_path,
                 edges.size() > 150 ? 0.4 : 1);
  if (!arrow_path.empty()) svg.add_markup("<path d=\"{}\" fill=\"#555\"/>\n", arrow_path);
  for (int agent = 0; agent < std::ssize(positions); ++agent) {
    svg.add_markup("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"{}\" fill=\"{}\"/>\n",
                   project(agent).real(), project(agent).imag(), radius, SeriesStyle(0).color);
  }
  for (int agent = 0; is_labeled && agent < std::ssize(positions); ++agent) {
    svg.add_text(project(agent).real(), project(agent).imag() - (has_names ? 11 : 0.5),
                 SvgWriter::elide_text(names[agent], 100), SvgWriter::Anchor::middle,
                 has_names ? R"(font-size="10")" : R"(font-size="11" fill="#fff")");
  }
  return svg.to_document(kSideLength + 2 * side_margin, 40 + kSideLength * (1 - 2 * top), title);
}

}  // namespace meshgrad
