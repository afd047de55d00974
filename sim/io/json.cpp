#include "sim/io/json.hpp"

namespace meshgrad {

Json parse_json(std::string_view text, bool allow_exceptions) {
  return Json::parse(text, nullptr, allow_exceptions);
}

void scan_json(std::string_view text, const Json::parser_callback_t& on_event) {
  std::ignore = Json::parse(text, on_event, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

std::string dump_json(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace meshgrad
