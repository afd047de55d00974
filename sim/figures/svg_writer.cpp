#include "sim/figures/svg_writer.hpp"

#include <algorithm>
#include <array>
#include <boost/locale/encoding_utf.hpp>
#include <boost/property_tree/detail/xml_parser_utils.hpp>
#include <cmath>

namespace meshgrad {
namespace {

using boost::locale::conv::utf_to_utf;

constexpr double kCharacterWidth = 0.54 * SvgWriter::kFontSize;

std::u32string to_utf32(std::string_view text) { return utf_to_utf<char32_t>(std::string(text)); }

}  // namespace

std::string escape_xml(std::string_view text) {
  std::u32string utf32 = to_utf32(text);
  const auto is_invalid_in_xml = [](char32_t c) { return c < ' ' || c == 0xFFFE || c == 0xFFFF; };
  std::ranges::replace_if(utf32, is_invalid_in_xml, U' ');
  return boost::property_tree::xml_parser::encode_char_entities(utf_to_utf<char>(utf32));
}

double SvgWriter::estimate_text_width(std::string_view content) {
  return kCharacterWidth * static_cast<double>(to_utf32(content).size());
}

std::string SvgWriter::elide_text(std::string_view content, double width) {
  std::u32string utf32 = to_utf32(content);
  const auto max_length =
      static_cast<std::size_t>(std::max(2.0, std::round(width / kCharacterWidth)));
  // Elide the middle: names with a common prefix usually differ at the end.
  if (utf32.size() > max_length) {
    utf32.erase(utf32.begin() + max_length / 2 + 1, utf32.end() - (max_length - 1) / 2);
    utf32[max_length / 2] = U'…';
  }
  return utf_to_utf<char>(utf32);
}

void SvgWriter::add_text(double x, double y, std::string_view content, Anchor anchor,
                         std::string_view attributes) {
  constexpr std::array kAnchors{"", R"( text-anchor="middle")", R"( text-anchor="end")"};
  add_markup("<text x=\"{:.1f}\" y=\"{:.1f}\"{}{}{}>{}</text>\n", x, y + 0.35 * kFontSize,
             kAnchors[static_cast<int>(anchor)], attributes.empty() ? "" : " ", attributes,
             escape_xml(content));
}

void SvgWriter::add_line(double x1, double y1, double x2, double y2, std::string_view color) {
  add_markup("<path d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\" stroke=\"{}\"/>\n", x1, y1, x2, y2, color);
}

void SvgWriter::add_rect(double x, double y, double width, double height, std::string_view fill) {
  add_markup("<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"{:.1f}\" fill=\"{}\"/>\n",
             x, y, width, height, fill);
}

std::string SvgWriter::to_document(double width, double height, std::string_view title) const {
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0:.0f}\" height=\"{1:.0f}\" "
      "viewBox=\"0 0 {0:.0f} {1:.0f}\" role=\"img\" font-family=\"Helvetica, Arial, sans-serif\" "
      "font-size=\"{2}\" fill=\"#222\">\n<title>{3}</title>\n"
      "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{4}</svg>\n",
      width, height, kFontSize, escape_xml(title), body_);
}

LegendLayout::Point LegendLayout::add_entry(SvgWriter& svg, double swatch_width,
                                            std::string_view name) {
  const std::string label = SvgWriter::elide_text(name, right_ - left_ - swatch_width - 6);
  const double width = swatch_width + 6 + SvgWriter::estimate_text_width(label);
  if (x_ > left_ && x_ + width > right_) {
    x_ = left_;
    y_ += kRowHeight;
  }
  const Point swatch{x_, y_ + kRowHeight / 2};
  svg.add_text(x_ + swatch_width + 6, swatch.y, label);
  x_ += width + 16;
  return swatch;
}

}  // namespace meshgrad
