// The parser and the serializer are slow to compile, so only json.cpp instantiates them.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace meshgrad {

using Json = nlohmann::ordered_json;

/// Throws Json::parse_error or, without `allow_exceptions`, returns a discarded value.
Json parse_json(std::string_view text, bool allow_exceptions = true);
/// Reports each parser event to `on_event`, and allows comments. Throws Json::exception.
void scan_json(std::string_view text, const Json::parser_callback_t& on_event);

/// Serializes `json`, replacing invalid UTF-8 with U+FFFD. An `indent` of -1 gives a single line.
std::string dump_json(const Json& json, int indent = 2);

}  // namespace meshgrad
