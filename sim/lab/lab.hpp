#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/lab/http_server.hpp"
#include "sim/lab/lesson.hpp"

namespace meshgrad {

/// Runs the first trial of `lesson` with `overrides` and returns the JSON that the page replays;
/// its type is in sim/web/lab/data.d.ts. The values equal those of `meshgrad run`.
Json make_replay(const Lesson& lesson, const ConfigNode& overrides, ComponentCache& cache);

/// The lab's HTTP request handler. It is stateless and reads no files after construction.
class Lab {
 public:
  /// `user_scenario`, if present, is listed before the built-in lessons.
  explicit Lab(std::optional<ConfigNode> user_scenario);

  /// GET / returns the page. POST /run takes overrides of a lesson and returns a replay as JSON.
  /// POST /replay returns the page with that replay embedded.
  HttpResponse handle_request(const HttpRequest& request);

 private:
  Json make_page_config() const;
  std::string run_replay(const std::string& request, bool as_page);

  ComponentCache cache_;
  std::vector<Lesson> lessons_;
  bool has_user_scenario_;
};

}  // namespace meshgrad
