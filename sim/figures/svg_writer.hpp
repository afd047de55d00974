#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace meshgrad {

/// Escapes arbitrary bytes for use in an XML or HTML element or attribute.
std::string escape_xml(std::string_view text);

/// Builds an SVG document in pixels, with y pointing down. add_markup does not escape its
/// arguments, so user-supplied strings must go through add_text.
class SvgWriter {
 public:
  static constexpr double kFontSize = 12;
  enum class Anchor { start, middle, end };

  /// In pixels. Approximate, because the viewer chooses the font.
  static double estimate_text_width(std::string_view content);
  /// Replaces the middle of `content` with an ellipsis if it is wider than `width`.
  static std::string elide_text(std::string_view content, double width);

  template <class... Args>
  void add_markup(fmt::format_string<Args...> markup, Args&&... args) {
    body_ += fmt::format(markup, std::forward<Args>(args)...);
  }
  /// `y` is the vertical center of the text. `attributes` is not escaped.
  void add_text(double x, double y, std::string_view content, Anchor anchor = Anchor::start,
                std::string_view attributes = "");
  void add_line(double x1, double y1, double x2, double y2, std::string_view color);
  void add_rect(double x, double y, double width, double height, std::string_view fill);

  /// `title` is the accessible name for screen readers.
  std::string to_document(double width, double height, std::string_view title) const;

 private:
  std::string body_;
};

/// Lays out legend entries left to right, wrapping into rows.
class LegendLayout {
 public:
  static constexpr double kRowHeight = 18;

  LegendLayout(double left, double top, double right)
      : left_(left), right_(right), x_(left), y_(top) {}

  struct Point {
    double x;
    double y;  ///< vertical center of the row
  };
  /// Draws `name` and returns the position at which the caller draws the swatch.
  Point add_entry(SvgWriter& svg, double swatch_width, std::string_view name);
  double get_bottom() const { return y_ + (x_ > left_ ? kRowHeight : 0); }

 private:
  double left_;
  double right_;
  double x_;
  double y_;
};

}  // namespace meshgrad
