// Series styles shared by the SVG figures and the web pages.
#pragma once

#include <array>
#include <string_view>

namespace meshgrad {

/// Color, dash pattern and marker of a series. Dashes and markers keep grayscale prints legible.
struct SeriesStyle {
  /// The Okabe-Ito color-blind-safe palette, without its yellow, which is too pale for a line.
  static constexpr std::array<std::string_view, 7> kColors{
      "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#222222", "#e69f00", "#56b4e9"};
  static constexpr std::array<std::string_view, 5> kDashes{"", "7 3", "3.5 2", "9 3 2 3", "13 3"};
  /// SVG paths centered on the origin.
  static constexpr std::array<std::string_view, 6> kMarkers{
      "M-3.4 0a3.4 3.4 0 1 0 6.8 0a3.4 3.4 0 1 0-6.8 0z",
      "M-3-3h6v6h-6z",
      "M0-4.2l4 7h-8z",
      "M0-4.3l4.3 4.3-4.3 4.3-4.3-4.3z",
      "M0 4.2l4-7h-8z",
      "M-1.3-4h2.6v2.7h2.7v2.6h-2.7v2.7h-2.6v-2.7h-2.7v-2.6h2.7z"};

  explicit SeriesStyle(std::size_t series_index)
      : color(kColors[series_index % kColors.size()]),
        dashes(kDashes[series_index % kDashes.size()]),
        marker(kMarkers[series_index % kMarkers.size()]) {}

  std::string_view color;
  std::string_view dashes;
  std::string_view marker;
};

}  // namespace meshgrad
