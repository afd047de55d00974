#include "sim/lab/lesson.hpp"

#include <ranges>

#include "sim/config/overrides.hpp"
#include "sim/scenario/input_paths.hpp"
#include "sim/scenario/sweep.hpp"
#include "sim/study/tuner.hpp"

namespace meshgrad {
namespace {

const SectionSchema& get_lesson_schema() {
  using enum ParameterType;
  static const SectionSchema schema{
      {{"title", string, "the title; default: the scenario's name"},
       {"question", string, "the question that the lesson asks"},
       {"try", string, "the exercise"},
       {"answer", string, "the answer, shown on request"},
       {"metric", {Metric::kNames.begin(), Metric::kNames.end()}, "the metric to plot"}}};
  return schema;
}

/// Tunes once and writes the result into `document`. Tuning on every request would be slow and
/// would mask the effect of the step size.
void freeze_hyperparameters(ConfigNode& document, const ScenarioFactory& get_scenario, int index) {
  RunObserver observer;
  const TuningResult tuning = tune_hyperparameters(get_scenario, index, observer);
  const std::shared_ptr<const Scenario> scenario = get_scenario(0);
  const Algorithm& algorithm = scenario->instances[index].algorithm;
  for (const auto [parameter, value] :
       std::views::zip(algorithm.hyperparameters(), tuning.candidates[tuning.best_index].values)) {
    const std::string key = parameter.name == "step" ? "step" : "parameters." + parameter.name;
    assign_dotted_key(document, fmt::format("algorithms.{}.{}", index, key),
                      ConfigNode(fmt::format("{:.3g}", value)));
  }
}

}  // namespace

Lesson::Lesson(ConfigNode raw_config, ComponentCache& cache)
    : document(resolve_input_paths(std::move(raw_config))) {
  const Sweep sweep(document.find("sweep"));
  document.erase("sweep");
  sweep.apply_point(0, document);
  if (sweep.point_count() > 1)
    warnings.push_back(fmt::format("Showing the first sweep point: {}.", sweep.describe_point(0)));
  if (ConfigNode* algorithms = document.find("algorithms");
      algorithms != nullptr && !algorithms->is_sequence()) {
    ConfigNode list(ConfigNode::NodeType::sequence, algorithms->location());
    list.append(*algorithms);
    document.set("algorithms", list);
  }

  const auto scenario =
      std::make_shared<const Scenario>(document, make_builtin_async_methods(), &cache);
  document.set("name", ConfigNode(scenario->name));
  if (scenario->topology.agent_count() > kMaxAgents) {
    throw InputError(errc::limit_exceeded, document["topology"].location(),
                     "the topology has {} agents; the lab supports at most {}. Reduce it, as with "
                     "--set topology.nodes=16, or use `meshgrad run`.",
                     scenario->topology.agent_count(), kMaxAgents);
  }
  const ScenarioFactory get_scenario = [&, untuned = document](int trial) {
    return scenario->has_redraw() ? std::make_shared<const Scenario>(
                                        untuned, make_builtin_async_methods(), &cache, trial)
                                  : scenario;
  };
  for (const auto [index, instance] : std::views::enumerate(scenario->instances)) {
    algorithm_labels.push_back(instance.label());
    if (instance.is_tuned()) freeze_hyperparameters(document, get_scenario, index);
  }
  const NetworkConfig& network = *scenario->instances[0].network;
  if (!network.has_link_delay() && !network.has_compute_time) {
    assign_dotted_key(document, "network.latency", ConfigNode("50ms"));
    warnings.emplace_back("The scenario has no delays, so the lab sets network.latency to 50 ms.");
  }

  const ConfigNode* section = document.find("x-lesson");
  const ConfigNode texts =
      validate_section(section != nullptr ? *section : ConfigNode(ConfigNode::NodeType::mapping),
                       get_lesson_schema());
  const auto get_text = [&](std::string_view key, const std::string& fallback = "") {
    return texts.get_optional(key, &ConfigNode::as_string).value_or(fallback);
  };
  title = get_text("title", scenario->name);
  question = get_text("question");
  exercise = get_text("try");
  answer = get_text("answer");
  if (texts.contains("metric")) metric = texts["metric"].as_enum<Metric::Index>(Metric::kNames);
}

}  // namespace meshgrad
