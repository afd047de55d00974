#include "sim/lab/lab.hpp"

#include <algorithm>

#include "sim/config/yaml.hpp"
#include "sim/lab/scenario_overrides.hpp"
#include "sim/lab/subprocess.hpp"

namespace meshgrad {
namespace {

constexpr const char* kHtmlType = "text/html; charset=utf-8";
constexpr const char* kJsonType = "application/json";

/// Checks the Host header against DNS rebinding. Any port is accepted, to allow tunnels.
bool is_loopback(std::string_view host) {
  const std::size_t colon = std::min(host.find(':'), host.size());
  const std::string_view name = host.substr(0, colon);
  return (name == "127.0.0.1" || name == "localhost") &&
         host.find_first_not_of("0123456789", colon + 1) == std::string_view::npos;
}

std::string make_lab_page(Json data) {
  return make_page("lab", "meshgrad lab", "This is the meshgrad lab.", std::move(data));
}

}  // namespace

Lab::Lab(std::optional<ConfigNode> user_scenario) : has_user_scenario_(user_scenario.has_value()) {
  if (user_scenario) lessons_.emplace_back(std::move(*user_scenario), cache_);
  for (const EmbeddedFile& file : get_lesson_files())
    lessons_.emplace_back(parse_yaml(std::string(file.text), std::string(file.name)), cache_);
}

HttpResponse Lab::handle_request(const HttpRequest& request) {
  if (!is_loopback(request.host) ||
      (request.origin && *request.origin != "http://" + request.host)) {
    return {403, "Host must be 127.0.0.1 or localhost, and Origin must match it."};
  }
  if (request.method == "GET" && request.target == "/")
    return {200, make_lab_page(make_page_config()), kHtmlType};
  if (request.method != "POST" || (request.target != "/run" && request.target != "/replay"))
    return {404, "Not found. The lab is at /."};
  // Prevents CSRF: a cross-site form cannot send this content type.
  if (request.content_type != kJsonType) return {415, "Content-Type must be application/json."};
  const bool as_page = request.target == "/replay";
  try {
    return {200, run_in_subprocess([&] { return run_replay(request.body, as_page); }),
            as_page ? kHtmlType : kJsonType};
  } catch (const InputError& error) {
    return {400, error.what()};
  } catch (const std::exception& error) {
    return {500, error.what()};
  }
}

Json Lab::make_page_config() const {
  Json data{{"topologyKinds", kLabTopologyKinds},
            {"hasUserScenario", has_user_scenario_},
            {"algorithms", get_algorithm_names()},
            {"recoveryPolicies", kRecoveryNames}};
  for (const Lesson& lesson : lessons_) {
    data["lessons"].push_back({{"title", lesson.title},
                               {"question", lesson.question},
                               {"exercise", lesson.exercise},
                               {"answer", lesson.answer}});
  }
  return data;
}

std::string Lab::run_replay(const std::string& request, bool as_page) {
  const ConfigNode overrides = parse_lab_overrides(request);
  const std::int64_t index = overrides["lesson"].as_count();
  if (index >= std::ssize(lessons_)) overrides["lesson"].throw_expected("a lesson index");
  Json replay = make_replay(lessons_[index], overrides, cache_);
  if (!as_page) return dump_json(replay, -1);
  Json data = make_page_config();
  data["lessons"] = Json::array({data["lessons"][index]});
  data["recorded"] = {{"overrides", parse_json(request)}, {"replay", std::move(replay)}};
  return make_lab_page(std::move(data));
}

}  // namespace meshgrad
