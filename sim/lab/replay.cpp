#include <algorithm>
#include <cmath>
#include <ranges>

#include "sim/config/overrides.hpp"
#include "sim/config/yaml.hpp"
#include "sim/figures/cost_grid.hpp"
#include "sim/figures/graph_drawing.hpp"
#include "sim/lab/lab.hpp"
#include "sim/lab/run_recording.hpp"
#include "sim/lab/scenario_overrides.hpp"
#include "sim/run/run_warnings.hpp"
#include "sim/web/page.hpp"

namespace meshgrad {
namespace {

constexpr int kReplayDigits = 6;

/// Encodes `projection(item)` for all `items` with encode_values.
template <class Projection = std::identity>
std::string encode_column(const auto& items, Projection projection = {}, int digits = 15) {
  std::vector<double> values;
  for (const auto& item : items)
    values.push_back(static_cast<double>(std::invoke(projection, item)));
  return encode_values(values, digits);
}

std::vector<std::string> serialize_trajectory(const RunRecording::Trajectory& trajectory) {
  return encode_rows({trajectory.begin(), std::ranges::find_if(trajectory, std::ranges::empty)},
                     kReplayDigits);
}

Json serialize_messages(std::vector<RunRecording::MessageRecord> messages) {
  using Message = RunRecording::MessageRecord;
  std::ranges::stable_sort(messages, {}, &Message::start_time);
  return {{"from", encode_column(messages, &Message::sender)},
          {"to", encode_column(messages, &Message::receiver)},
          {"start", encode_column(messages, &Message::start_time)},
          {"arrival", encode_column(messages, &Message::arrival_time)},
          {"status", encode_column(messages, &Message::status)},
          {"attempt", encode_column(messages, &Message::attempt)},
          {"iteration", encode_column(messages, &Message::iteration)},
          {"source", encode_column(messages, &Message::source_index)}};
}

Json serialize_agents(const RunRecording& recording, const Timeline& timeline) {
  using Span = Timeline::Span;
  Json agents;
  for (std::size_t i = 0; i < recording.agents.size(); ++i) {
    const std::vector<Span>& spans = timeline.spans[i];
    agents.push_back({{"x", serialize_trajectory(recording.agents[i].x)},
                      {"tracker", serialize_trajectory(recording.agents[i].tracker)},
                      {"iterationEndTimes", encode_column(timeline.iteration_end_times[i])},
                      {"spans",
                       {{"kind", encode_column(spans, &Span::kind)},
                        {"start", encode_column(spans, &Span::start)},
                        {"end", encode_column(spans, &Span::end)},
                        {"source", encode_column(spans, &Span::source_index)},
                        {"peer", encode_column(spans, &Span::peer)}}}});
  }
  return agents;
}

/// Adds the algorithm's settings, and the source text of its `entry` for the rule editor.
void serialize_rule(const AlgorithmInstance& instance, const ConfigNode& entry, Json& panel) {
  const auto get_text = [&](std::string_view key) {
    return entry.get_optional(key, &ConfigNode::as_string).value_or("");
  };
  ConfigNode source(ConfigNode::NodeType::mapping);
  for (const ParameterSchema& key : get_rule_key_schemas()) {
    if (const ConfigNode* value = entry.find(key.name)) source.set(std::string(key.name), *value);
  }
  const Rule* rule = instance.algorithm.as_rule();
  panel.update({{"label", instance.label()},
                {"name", get_text(entry.contains("kind") ? "kind" : "name")},
                {"step", instance.algorithm.step_text()},
                {"update", get_text("update")},
                {"recovery", kRecoveryNames[std::to_underlying(instance.network->recovery)]},
                {"rule", rule != nullptr ? to_yaml(source) : ""},
                {"tracker", rule != nullptr && rule->tracker ? rule->tracker->state : "y"}});
}

/// For a stalled run, extends the end time to the last message arrival, to show the stall.
Nanoseconds find_end_time(const RunRecording& recording, const RunSummary& summary) {
  Nanoseconds end = summary.last_row.counters.time;
  if (summary.status != RunStatus::stalled) return end;
  for (const Transmission& message : recording.messages) {
    if (message.arrival_time < kNever) end = std::max(end, message.arrival_time);
  }
  return end;
}

/// Runs `instance` within the lab's iteration limit, and appends the visited points to `iterates`.
Json record_run(const Scenario& scenario, const AlgorithmInstance& instance, Metric::Index metric,
                std::vector<double>& iterates) {
  const std::int64_t max_iterations =
      std::clamp(30'000 / std::max(1, scenario.topology.adjacency().link_count()), 10, 1000);
  StoppingCriteria stop = scenario.stop;
  const bool is_truncated = !stop.max_iterations || *stop.max_iterations > max_iterations;
  if (is_truncated) stop.max_iterations = max_iterations;
  LogOptions log = scenario.log;
  log.metrics = MetricSet().set(metric);
  if (stop.target) log.metrics.set(stop.target->metric);
  RunRecording recording(scenario.topology.agent_count());
  RunSummary summary = run_trial(scenario, instance, 0, recording, stop, log);

  summary.warnings.append_range(find_unused_options(instance));
  std::vector warnings(std::from_range,
                       summary.warnings | std::views::transform(&Warning::format_message));
  if (is_truncated && summary.last_row.counters.iteration == max_iterations)
    warnings.push_back(fmt::format("The lab shows the first {} iterations.", max_iterations));
  if (summary.last_row.agent_count < scenario.topology.agent_count())
    warnings.emplace_back("The cost plot and its optimum still include crashed agents.");
  for (const RunRecording::AgentRecord& agent : recording.agents) {
    for (std::size_t row = 0; row < agent.x[0].size(); ++row) {
      iterates.push_back(agent.x[0][row]);
      if (!agent.x[1].empty()) iterates.push_back(agent.x[1][row]);
    }
  }

  const Nanoseconds end = find_end_time(recording, summary);
  const Timeline timeline(recording, end);
  const auto counters = recording.summaries | std::views::transform(&IterationSummary::counters);
  const auto get_error = [&](const auto& row) {
    return row.metrics[metric].value_or(std::nan(""));
  };
  const std::string_view status = kRunStatusNames[std::to_underlying(summary.status)];
  Json panel{{"status", summary.has_blown_up ? "blew up" : status},
             {"warnings", warnings},
             {"endTime", end},
             {"time", encode_column(counters, &RunCounters::time)},
             {"rounds", encode_column(counters, &RunCounters::round_count)},
             {"error", encode_column(recording.summaries, get_error, kReplayDigits)},
             {"meanX", serialize_trajectory(recording.mean_x)},
             {"meanTracker", serialize_trajectory(recording.mean_tracker)},
             {"meanTracked", serialize_trajectory(recording.mean_tracked)},
             {"roundEndTimes", encode_column(timeline.round_end_times)},
             {"agents", serialize_agents(recording, timeline)},
             {"messages", serialize_messages(std::move(recording.messages))},
             {"sources", Json::array()}};
  for (const auto& [lines, names] : recording.sources)
    panel["sources"].push_back({{"lines", lines}, {"names", names}});
  return panel;
}

Json serialize_cost_grid(const CostGrid& grid) {
  return {{"origin", grid.origin},
          {"sideLength", grid.side_length},
          {"samplesPerSide", grid.samples_per_side},
          {"globalCost", encode_values(grid.global_cost, kReplayDigits)},
          {"localCosts", encode_rows(grid.local_costs, kReplayDigits)},
          {"optimum", grid.optimum},
          {"localOptima", grid.local_optima}};
}

}  // namespace

Json make_replay(const Lesson& lesson, const ConfigNode& overrides, ComponentCache& cache) {
  const ConfigNode document = apply_lab_overrides(lesson, overrides);
  ConfigNode traced = document;
  assign_dotted_key(traced, "log.every", ConfigNode("1"));
  assign_dotted_key(traced, "log.trace", ConfigNode("true"));
  assign_dotted_key(traced, "log.sample", parse_yaml("{rows: 500}", ""));
  const Scenario scenario(std::move(traced), make_builtin_async_methods(), &cache);

  Metric::Index metric = lesson.metric.value_or(Metric::msd);
  if (!lesson.metric && scenario.problem.cost().get_optimum() == nullptr) metric = Metric::loss;
  std::vector<std::string> warnings = collect_lab_warnings(lesson, overrides, document);
  if (scenario.uses_metric_sampling() && kMetrics[metric].uses_data)
    warnings.emplace_back("The chart is estimated from a sample of the rows.");
  const GraphDrawing graph = GraphDrawing::from_topology(scenario.topology);
  Json replay{{"scenario", to_yaml(document)},
              {"name", scenario.name},
              {"algorithmLabels", lesson.algorithm_labels},
              {"controls", serialize_controls(scenario)},
              {"metric", kMetrics[metric].name},
              {"warnings", warnings},
              {"dimension", scenario.problem.dimension()},
              {"graph",
               {{"positions", graph.positions},
                {"names", graph.names},
                {"edges", graph.edges},
                {"directed", graph.is_directed},
                {"lambda", scenario.topology.get_lambda()}}}};
  if (const auto& target = scenario.stop.target; target && target->metric == metric)
    replay["target"] = target->threshold;
  std::vector<double> iterates;
  for (const auto [index, instance] : std::views::enumerate(scenario.instances)) {
    Json& panel = replay["runs"].emplace_back(record_run(scenario, instance, metric, iterates));
    serialize_rule(instance, scenario.document["algorithms"].items()[index], panel);
  }
  if (scenario.problem.dimension() <= 2) {
    replay["costGrid"] = serialize_cost_grid(
        CostGrid::from_problem(scenario.problem, scenario.topology.agent_count(), iterates));
  }
  return replay;
}

}  // namespace meshgrad
