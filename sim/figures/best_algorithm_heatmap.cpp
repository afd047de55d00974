#include "sim/figures/best_algorithm_heatmap.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "sim/figures/series_style.hpp"
#include "sim/figures/svg_writer.hpp"

namespace meshgrad {
namespace {

using Anchor = SvgWriter::Anchor;

constexpr double kHeaderHeight = 19;
constexpr double kMaxLabelWidth = 150;
constexpr std::string_view kSeparatorColor = "#bbb";

double compute_label_width(const BestAlgorithmHeatmap::Axis& axis) {
  double max_width = 0;
  for (const std::string& label : axis.labels)
    max_width = std::max(max_width, SvgWriter::estimate_text_width(label));
  return std::min(max_width, kMaxLabelWidth);
}

double compute_header_width(const BestAlgorithmHeatmap::Axis& axis) {
  return std::clamp(SvgWriter::estimate_text_width(axis.name), compute_label_width(axis),
                    kMaxLabelWidth) +
         14;
}

}  // namespace

BestAlgorithmHeatmap::BestAlgorithmHeatmap(std::vector<Axis> axes, std::vector<std::string> names,
                                           std::vector<int> winners)
    : names_(std::move(names)), winners_(std::move(winners)) {
  // Make the grid as square as the axis order allows. A single axis forms the rows.
  const auto point_count = static_cast<int>(winners_.size());
  grid_.row_count = 1;
  for (Axis& axis : axes) {
    const auto size = static_cast<int>(axis.labels.size());
    const bool is_row =
        row_axes_.empty() ||
        (column_axes_.empty() && 1.0 * grid_.row_count * grid_.row_count * size <= point_count);
    if (is_row) grid_.row_count *= size;
    (is_row ? row_axes_ : column_axes_).push_back(std::move(axis));
  }
  grid_.column_count = point_count / grid_.row_count;

  double header_width = 8;
  for (const Axis& axis : row_axes_) header_width += compute_header_width(axis);
  for (const Axis& axis : column_axes_)
    header_width = std::max(header_width, compute_header_width({axis.name, {}}) + 8);
  grid_.left = header_width;
  grid_.top = 6 + kHeaderHeight * static_cast<double>(column_axes_.size() + 1);
  const double label = column_axes_.empty() ? 0 : compute_label_width(column_axes_.back());
  grid_.tile_width = std::min(std::max(label + 10, 40.0), 680.0 / grid_.column_count);
  grid_.tile_height = std::min(22.0, 600.0 / grid_.row_count);
}

class BestAlgorithmHeatmap::Renderer {
 public:
  explicit Renderer(const BestAlgorithmHeatmap& heatmap)
      : heatmap_(heatmap),
        grid_(heatmap.grid_),
        right_(grid_.left + grid_.column_count * grid_.tile_width),
        bottom_(grid_.top + grid_.row_count * grid_.tile_height),
        has_letter_codes_(std::min(grid_.tile_width, grid_.tile_height) >= 14 &&
                          heatmap.names_.size() <= 26) {}

  std::string render() {
    const std::map<int, int> win_counts = draw_tiles();
    draw_row_headers();
    draw_column_headers();
    const double width = std::max(right_, 360.0) + 16;
    LegendLayout legend(8, bottom_ + 10, width);
    for (const auto& [winner, count] : win_counts) {
      const auto [x, y] = legend.add_entry(
          svg_, 18,
          fmt::format("{} ({})", winner == kNoWinner ? "no clear winner" : heatmap_.names_[winner],
                      count));
      svg_.add_rect(x, y - 8, 18, 16, get_fill(winner));
      draw_letter_code(x + 9, y, winner);
    }
    return svg_.to_document(width, legend.get_bottom() + 6, "Best algorithm at each sweep point");
  }

 private:
  /// Tiles too small for a letter code are hatched, at a different angle for each winner.
  std::string get_fill(int winner) const {
    if (winner == kNoWinner) return "#f0f0f0";
    return has_letter_codes_ ? std::string(SeriesStyle(winner).color)
                             : fmt::format("url(#winner{})", winner);
  }

  void draw_letter_code(double x, double y, int winner) {
    if (!has_letter_codes_ || winner == kNoWinner) return;
    const bool is_pale = winner % SeriesStyle::kColors.size() >= 5;
    svg_.add_text(x, y, std::string(1, static_cast<char>('A' + winner)), Anchor::middle,
                  is_pale ? R"(font-weight="bold")" : R"(font-weight="bold" fill="#fff")");
  }

  /// Merges runs of equal tiles in a row to keep the SVG small. Returns each winner's tile count.
  std::map<int, int> draw_tiles() {
    std::map<int, int> win_counts;
    std::map<int, std::string> paths;
    const std::vector<int>& winners = heatmap_.winners_;
    const auto get_tile_x = [&](int point) {
      return grid_.left + grid_.tile_width * (point % grid_.column_count);
    };
    const auto get_tile_y = [&](int point) {
      const int row = point / grid_.column_count;
      return grid_.top + grid_.tile_height * row;
    };
    for (int first = 0, last = 1; first < std::ssize(winners); first = last++) {
      while (last % grid_.column_count != 0 && winners[last] == winners[first]) ++last;
      win_counts[winners[first]] += last - first;
      paths[winners[first]] +=
          fmt::format("M{0:.1f} {1:.1f}h{2:.2f}v{3:.2f}h-{2:.2f}z", get_tile_x(first),
                      get_tile_y(first), (last - first) * grid_.tile_width, grid_.tile_height);
    }
    for (const auto& [winner, path] : paths) {
      if (!has_letter_codes_ && winner != kNoWinner) {
        svg_.add_markup(
            "<pattern id=\"winner{}\" width=\"5\" height=\"5\" patternUnits=\"userSpaceOnUse\" "
            "patternTransform=\"rotate({})\"><path d=\"M0 0h5v5H0z\" fill=\"{}\"/><path d=\"M0 "
            "0h{}v5H0z\" fill=\"#fff\"/></pattern>\n",
            winner, 45 * winner, SeriesStyle(winner).color, 0.5 * std::min(winner, 4));
      }
      svg_.add_markup("<path d=\"{}\" fill=\"{}\"/>\n", path, get_fill(winner));
    }
    for (int point = 0; has_letter_codes_ && point < std::ssize(winners); ++point) {
      draw_letter_code(get_tile_x(point) + grid_.tile_width / 2,
                       get_tile_y(point) + grid_.tile_height / 2, winners[point]);
    }
    return win_counts;
  }

  /// Divides `span` (tiles per label) by the axis size, then calls `draw(label, first_tile,
  /// all_labels_fit)`, skipping labels so that they are at least `min_spacing` tiles apart.
  template <class Draw>
  static void for_each_label(const Axis& axis, int tile_count, int& span, double min_spacing,
                             const Draw& draw) {
    span /= static_cast<int>(axis.labels.size());
    const int stride = std::max(1, static_cast<int>(std::ceil(min_spacing / span)));
    for (int j = 0; j * span < tile_count; j += stride)
      draw(axis.labels[j % axis.labels.size()], j * span, stride == 1);
  }

  void draw_row_headers() {
    double x = 8;
    int span = grid_.row_count;
    for (const Axis& axis : heatmap_.row_axes_) {
      svg_.add_text(x, grid_.top - kHeaderHeight / 2,
                    SvgWriter::elide_text(axis.name, kMaxLabelWidth), Anchor::start,
                    R"(fill="#666")");
      const auto draw_label = [&](const std::string& label, int row, bool has_separator) {
        const double y = grid_.top + row * grid_.tile_height;
        svg_.add_text(x, y + span * grid_.tile_height / 2,
                      SvgWriter::elide_text(label, kMaxLabelWidth));
        if (!has_separator) return;
        svg_.add_line(x, y, grid_.left, y, kSeparatorColor);
        svg_.add_line(grid_.left, y, right_, y, "#fff");
      };
      for_each_label(axis, grid_.row_count, span, 14 / grid_.tile_height, draw_label);
      x += compute_header_width(axis);
    }
  }

  void draw_column_headers() {
    double y = 6;
    int span = grid_.column_count;
    for (const Axis& axis : heatmap_.column_axes_) {
      svg_.add_text(grid_.left - 8, y + kHeaderHeight / 2,
                    SvgWriter::elide_text(axis.name, kMaxLabelWidth), Anchor::end,
                    R"(fill="#666")");
      const double min_spacing = std::min(compute_label_width(axis) + 4, 56.0) / grid_.tile_width;
      const auto draw_label = [&](const std::string& label, int column, bool has_separator) {
        const double x = grid_.left + column * grid_.tile_width;
        const double width = span * grid_.tile_width;
        svg_.add_text(x + width / 2, y + kHeaderHeight / 2,
                      SvgWriter::elide_text(label, std::max(width, 56.0)), Anchor::middle);
        if (!has_separator) return;
        svg_.add_line(x, y, x, grid_.top, kSeparatorColor);
        svg_.add_line(x, grid_.top, x, bottom_, "#fff");
      };
      for_each_label(axis, grid_.column_count, span, min_spacing, draw_label);
      y += kHeaderHeight;
    }
  }

  const BestAlgorithmHeatmap& heatmap_;
  const Grid& grid_;
  double right_;
  double bottom_;
  bool has_letter_codes_;
  SvgWriter svg_;
};

std::string BestAlgorithmHeatmap::to_svg() const { return Renderer(*this).render(); }

}  // namespace meshgrad
