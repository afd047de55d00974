#pragma once

#include <cmath>
#include <sstream>

#include "sim/lab/lab.hpp"
#include "tests/support/simulate.hpp"

namespace meshgrad::testing {

inline HttpRequest make_run_request(std::string body) {
  return {"POST",         "/run", "127.0.0.1:8642", "http://127.0.0.1:8642", "application/json",
          std::move(body)};
}

/// Posts `overrides` (a YAML flow mapping without its braces) to /run and returns the replay.
inline Json request_replay(Lab& lab, const std::string& overrides) {
  const HttpResponse response =
      lab.handle_request(make_run_request(fmt::format("{{{}}}", overrides)));
  REQUIRE_MESSAGE(response.status == 200, response.body);
  return Json::parse(response.body);
}

inline std::vector<double> decode_values(const Json& encoded) {
  std::vector<double> values;
  std::istringstream stream(encoded.get<std::string>());
  for (std::string field; std::getline(stream, field, ',');)
    values.push_back(field.empty() ? std::nan("") : std::stod(field));
  return values;
}

}  // namespace meshgrad::testing
