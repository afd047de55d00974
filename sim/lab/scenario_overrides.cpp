#include "sim/lab/scenario_overrides.hpp"

#include <algorithm>

#include "sim/config/overrides.hpp"
#include "sim/config/yaml.hpp"

namespace meshgrad {
namespace {

constexpr std::size_t kMaxPanels = 2;

const SectionSchema& get_lab_overrides_schema() {
  using enum ParameterType;
  const auto count_key = [](const char* key) { return ParameterSchema(key, count, ""); };
  const auto number_key = [](auto key) { return ParameterSchema(key, number, "").with_range(0); };
  const auto duration_key = [](const char* key) { return ParameterSchema(key, duration, ""); };
  const auto text_key = [](const char* key) { return ParameterSchema(key, string, ""); };
  static const SectionSchema panel{{count_key("entry").with_default("0"), text_key("kind"),
                                    text_key("rule"), text_key("step"), text_key("recovery")}};
  static const SectionSchema drop{
      {count_key("iteration"), text_key("vector"), count_key("from"), count_key("to")}};
  static const SectionSchema cut{
      {count_key("from"), count_key("to"), duration_key("at"), duration_key("for")}};
  static const SectionSchema graph{
      {ParameterSchema("kind", {kLabTopologyKinds.begin(), kLabTopologyKinds.end()}, "").required(),
       count_key("agents").with_range(2, Lesson::kMaxAgents).required()}};
  static const SectionSchema latency{
      {duration_key("median").required(), number_key("jitter").required()}};
  static const SectionSchema schema{
      {count_key("lesson").required(), ParameterSchema("graph", graph, ""), number_key("noise"),
       number_key("heterogeneity"), ParameterSchema("latency", latency, ""),
       ParameterSchema("loss", probability, ""), duration_key("compute"), text_key("sync"),
       count_key("iterations"), count_key("seed"), ParameterSchema("panels", panel, "").repeated(),
       ParameterSchema("drops", drop, "").repeated(), ParameterSchema("cuts", cut, "").repeated(),
       count_key("stragglers").repeated()}};
  return schema;
}

ConfigNode parse_snippet(const std::string& yaml) { return parse_yaml(yaml, ""); }

void override_topology(ConfigNode& document, const ConfigNode& graph) {
  const int agent_count = graph["agents"].as_int();
  int row_count = 1;
  for (int divisor = 2; divisor * divisor <= agent_count; ++divisor) {
    if (agent_count % divisor == 0) row_count = divisor;
  }
  const std::string& kind = graph["kind"].as_string();
  document.set(
      "topology",
      parse_snippet(kind == "grid" ? fmt::format("{{kind: grid, rows: {}, columns: {}}}", row_count,
                                                 agent_count / row_count)
                                   : fmt::format("{{kind: {}, nodes: {}}}", kind, agent_count)));
  ConfigNode* network = document.find("network");
  if (network == nullptr) return;
  // These keys refer to agents and links of the old topology. A drop is kept if its link exists.
  for (const char* key : {"links", "faults", "stragglers"}) network->erase(key);
  ConfigNode* drops = network->find("drop");
  if (drops == nullptr) return;
  const ConfigNode section = validate_section(document["topology"], get_topology_schema());
  const Topology topology(parse_topology_options(section), CounterRng(0));
  const auto has_no_link = [&](const ConfigNode& drop) {
    const double from = parse_decimal(drop["from"].as_string()).value_or(agent_count);
    const double to = parse_decimal(drop["to"].as_string()).value_or(agent_count);
    return std::max(from, to) >= agent_count ||
           topology.adjacency().find_link(static_cast<int>(from), static_cast<int>(to)) < 0;
  };
  if (drops->is_sequence()) std::erase_if(drops->items(), has_no_link);
  if (drops->is_sequence() ? drops->items().empty() : drops->is_null() || has_no_link(*drops))
    network->erase("drop");
}

/// Returns null if the scenario does not set network.`key`.
const ConfigNode* find_network_key(const ConfigNode& document, std::string_view key) {
  const ConfigNode* network = document.find("network");
  const ConfigNode* value = network != nullptr ? network->find(key) : nullptr;
  return value != nullptr && !value->is_null() ? value : nullptr;
}

void override_network(ConfigNode& document, const ConfigNode& overrides) {
  if (const ConfigNode* latency = overrides.find("latency")) {
    const std::string& median = (*latency)["median"].as_string();
    const double sigma = (*latency)["jitter"].as_double();
    assign_dotted_key(document, "network.latency",
                      sigma > 0 ? parse_snippet(fmt::format(
                                      "{{kind: lognormal, median: {}, sigma: {}}}", median, sigma))
                                : ConfigNode(median));
  }
  const auto set_unless_empty = [&](std::string_view key, const ConfigNode& list,
                                    const ConfigNode& value) {
    assign_dotted_key(document, key, list.items().empty() ? ConfigNode() : value);
  };
  if (const ConfigNode* drops = overrides.find("drops"))
    set_unless_empty("network.drop", *drops, *drops);
  if (const ConfigNode* slow_agents = overrides.find("stragglers")) {
    ConfigNode stragglers = parse_snippet("{agents: [], slowdown: 8}");
    stragglers.set("agents", *slow_agents);
    if (const ConfigNode* existing = find_network_key(document, "stragglers"))
      stragglers.set("slowdown", (*existing)["slowdown"]);
    set_unless_empty("network.stragglers", *slow_agents, stragglers);
  }
  // Cuts are added to the scenario's faults, so an empty list changes nothing.
  if (const auto cuts = overrides.get_items("cuts"); !cuts.empty()) {
    ConfigNode faults(ConfigNode::NodeType::sequence);
    if (const ConfigNode* existing = find_network_key(document, "faults"))
      faults.items() = existing->is_mapping() ? std::vector{*existing} : existing->items();
    for (const ConfigNode& cut : cuts) {
      ConfigNode& fault = faults.append(parse_snippet("{kind: cut}"));
      for (const ConfigNode& key : cut.items()) fault.set(key.name(), key);
    }
    assign_dotted_key(document, "network.faults", faults);
  }
}

/// Returns an entry with `rule` under `key` that keeps the step and network of `entry`.
ConfigNode replace_rule(const ConfigNode& entry, const std::string& key, const ConfigNode& rule) {
  ConfigNode result(ConfigNode::NodeType::mapping);
  result.set(key, rule);
  for (const char* inherited_key : {"step", "network"}) {
    if (const ConfigNode* existing = entry.find(inherited_key))
      result.set(inherited_key, *existing);
  }
  if (!entry.contains("step")) return result;
  for (const ConfigNode& parameter : entry.get_items("parameters")) {
    if (parse_formula(entry["step"]).reads_variable(parameter.name()))
      assign_dotted_key(result, "parameters." + parameter.name(), parameter);
  }
  return result;
}

ConfigNode override_algorithm(const ConfigNode& entries, const ConfigNode& panel) {
  if (panel["entry"].as_count() >= std::ssize(entries.items()))
    panel["entry"].throw_expected("an index into the lesson's algorithms");
  ConfigNode entry = entries.items()[panel["entry"].as_count()];
  if (entry.is_scalar())
    entry = replace_rule(ConfigNode(ConfigNode::NodeType::mapping), "kind", entry);
  if (const ConfigNode* rule_text = panel.find("rule")) {
    const ConfigNode rule = parse_yaml(rule_text->as_string(), "rule editor");
    // A scalar would be interpreted as a file path.
    if (!rule.is_mapping()) rule.throw_expected("a rule, with keys such as `state` and `update`");
    entry = replace_rule(entry, "rule", rule);
  } else if (const ConfigNode* kind = panel.find("kind")) {
    entry = replace_rule(entry, "kind", *kind);
  }
  if (const ConfigNode* step = panel.find("step")) {
    if (trim(step->as_string()) == "tune") step->throw_expected("a number or a formula");
    entry.set("step", ConfigNode(step->as_string()));
  }
  if (const ConfigNode* recovery = panel.find("recovery"))
    assign_dotted_key(entry, "network.recovery", *recovery);
  if (panel.items().size() > 1) entry.erase("label");  // the label may be stale
  return entry;
}

std::string get_entry_label(const ConfigNode& entry) {
  for (const char* key : {"label", "kind", "name"}) {
    if (const ConfigNode* value = entry.find(key); value != nullptr && value->is_scalar())
      return value->as_string();
  }
  return entry.contains("rule") ? get_entry_label(entry["rule"]) : "rule";
}

ConfigNode override_algorithms(const ConfigNode& entries, const ConfigNode* panels) {
  const ConfigNode requested =
      panels != nullptr
          ? *panels
          : parse_snippet(entries.items().size() > 1 ? "[{entry: 0}, {entry: 1}]" : "[{entry: 0}]");
  if (requested.items().empty() || requested.items().size() > kMaxPanels)
    requested.throw_expected("one or two panels");
  ConfigNode result(ConfigNode::NodeType::sequence);
  for (const ConfigNode& panel : requested.items())
    result.append(override_algorithm(entries, panel));
  std::vector<ConfigNode>& items = result.items();
  if (const std::string label = get_entry_label(items.front());
      items.size() > 1 && label == get_entry_label(items.back())) {
    items.front().set("label", ConfigNode(label + " (left)"));
    items.back().set("label", ConfigNode(label + " (right)"));
  }
  return result;
}

/// Returns the duration `key` of a delay distribution of type `kind`, and null for other types.
Json get_milliseconds(const ConfigNode& delay, std::string_view kind, std::string_view key) {
  return delay["kind"].is_text(kind) ? Json(1e3 * to_seconds(delay[key].as_duration())) : Json();
}

}  // namespace

ConfigNode parse_lab_overrides(const std::string& request) {
  ConfigNode overrides = parse_snippet(request);
  overrides.clear_line_numbers();
  return validate_section(std::move(overrides), get_lab_overrides_schema());
}

ConfigNode apply_lab_overrides(const Lesson& lesson, const ConfigNode& overrides) {
  ConfigNode document = lesson.document;
  if (const ConfigNode* graph = overrides.find("graph")) override_topology(document, *graph);
  for (const auto& [name, key] : {std::pair("noise", "problem.noise"),
                                  {"heterogeneity", "problem.heterogeneity"},
                                  {"loss", "network.loss"},
                                  {"compute", "network.compute"},
                                  {"sync", "network.sync"},
                                  {"iterations", "stop.iterations"},
                                  {"seed", "seed"}}) {
    if (const ConfigNode* value = overrides.find(name)) assign_dotted_key(document, key, *value);
  }
  override_network(document, overrides);
  document.set("algorithms",
               override_algorithms(lesson.document["algorithms"], overrides.find("panels")));
  return document;
}

std::vector<std::string> collect_lab_warnings(const Lesson& lesson, const ConfigNode& overrides,
                                              const ConfigNode& document) {
  std::vector<std::string> warnings = lesson.warnings;
  for (const char* key : {"drop", "links", "faults", "stragglers"}) {
    if (overrides.contains("graph") && find_network_key(lesson.document, key) != nullptr &&
        find_network_key(document, key) == nullptr) {
      warnings.push_back(fmt::format("The scenario's network.{} is ignored on this graph.", key));
    }
  }
  for (const ConfigNode& entry : document["algorithms"].items()) {
    for (const ConfigNode& option : entry.get_items("network")) {
      if (option.name() == "recovery") continue;
      warnings.push_back(fmt::format("{} overrides network.{}: {}.", get_entry_label(entry),
                                     option.name(), to_flow_yaml(option)));
    }
  }
  return warnings;
}

Json serialize_controls(const Scenario& scenario) {
  // The controls edit the scenario's `network`, which an algorithm's NetworkConfig may override.
  const ConfigNode& network = scenario.document["network"];
  const ConfigNode& latency = network["latency"];
  const ConfigNode& loss = network["loss"];
  const ConfigNode* heterogeneity = scenario.document["problem"].find("heterogeneity");
  const Json median = get_milliseconds(latency, "lognormal", "median");
  Json controls{
      {"topologyKind", get_kind_name(scenario.topology_options.kind)},
      {"agents", scenario.topology.agent_count()},
      {"noise", scenario.problem_options.noise_stddev},
      {"heterogeneity", heterogeneity != nullptr ? Json(heterogeneity->as_double()) : Json()},
      {"latency", median.is_null() ? get_milliseconds(latency, "constant", "value") : median},
      {"jitter", median.is_null() ? 0 : latency["sigma"].as_double()},
      {"loss",
       loss["kind"].is_text("independent") ? Json(loss["probability"].as_probability()) : Json()},
      {"compute", get_milliseconds(network["compute"], "constant", "value")},
      {"sync", network["sync"].as_string()},
      {"iterations", scenario.stop.max_iterations ? Json(*scenario.stop.max_iterations) : Json()},
      {"seed", scenario.document["seed"].as_count()},
      {"stragglers", Json::array()},
      {"drops", Json::array()}};
  const NetworkConfig& config = *scenario.instances[0].network;
  for (int agent = 0; agent < std::ssize(config.slowdowns); ++agent) {
    if (config.slowdowns[agent] > 1) controls["stragglers"].push_back(agent);
  }
  for (const NetworkConfig::ScriptedDrop& drop : config.drops) {
    controls["drops"].push_back({{"iteration", drop.iteration},
                                 {"from", config.adjacency->get_link_sender(drop.link)},
                                 {"to", config.adjacency->receiver[drop.link]}});
    if (!drop.variable_name.empty()) controls["drops"].back()["vector"] = drop.variable_name;
  }
  return controls;
}

}  // namespace meshgrad
