#include "sim/web/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <cmath>
#include <ranges>

#include "sim/figures/series_style.hpp"
#include "sim/figures/svg_writer.hpp"

namespace meshgrad {
namespace {

std::string_view get_asset_text(std::string_view name) {
  const auto files = get_web_assets();
  const auto file = std::ranges::find(files, name, &EmbeddedFile::name);
  if (file == files.end()) throw std::logic_error(fmt::format("unknown web asset {}", name));
  return file->text;
}

/// Escapes '<', so that no string value can close the enclosing <script> element.
std::string to_script_json(const Json& json) {
  return boost::algorithm::replace_all_copy(dump_json(json, -1), "<", "\\u003c");
}

std::string to_data_url(std::string_view source) {
  std::string url = fmt::format("data:text/javascript,{}", source);
  for (const char reserved : {'%', '#', '\n'})
    boost::algorithm::replace_all(url, std::string(1, reserved), fmt::format("%{:02X}", reserved));
  return url;
}

}  // namespace

std::string make_page(std::string_view app, std::string_view title, std::string_view fallback_text,
                      Json data) {
  // An import map of data URLs lets ES modules import each other within a single HTML file.
  Json imports;
  std::string styles(get_asset_text("vendor/uPlot.min.css"));
  for (const EmbeddedFile& file : get_web_assets()) {
    if (!file.name.starts_with("common/") && !file.name.starts_with(app)) continue;
    if (file.name.ends_with(".js"))
      imports[fmt::format("web/{}", file.name)] = to_data_url(file.text);
    if (file.name.ends_with(".css")) styles += file.text;
  }
  data["colors"] = SeriesStyle::kColors;
  data["dashes"] = SeriesStyle::kDashes;
  data["markers"] = SeriesStyle::kMarkers;
  return fmt::format(fmt::runtime(get_asset_text("frame.html")), fmt::arg("app", app),
                     fmt::arg("title", escape_xml(title)),
                     fmt::arg("fallback_text", escape_xml(fallback_text)),
                     fmt::arg("styles", styles),
                     fmt::arg("body", get_asset_text(fmt::format("{}/body.html", app))),
                     fmt::arg("imports", to_script_json({{"imports", imports}})),
                     fmt::arg("data", to_script_json(data)),
                     fmt::arg("chart_license", get_asset_text("vendor/uPlot.LICENSE")),
                     fmt::arg("chart_library", get_asset_text("vendor/uPlot.iife.min.js")));
}

std::string encode_values(std::span<const double> values, int digits) {
  std::string result;
  std::array<char, 32> buffer{};
  for (const double& value : values) {
    if (&value != values.data()) result.push_back(',');
    if (!std::isfinite(value)) continue;
    // std::to_chars gives the same output as fmt's {:.{}g} and is several times faster.
    result.append(buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value,
                                               std::chars_format::general, digits)
                                     .ptr);
  }
  return result;
}

std::vector<std::string> encode_rows(std::span<const std::vector<double>> rows, int digits) {
  return {std::from_range, rows | std::views::transform(std::bind_back(encode_values, digits))};
}

}  // namespace meshgrad
