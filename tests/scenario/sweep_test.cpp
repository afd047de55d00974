#include <cmath>

#include "sim/study/study_plan.hpp"
#include "tests/support/simulate.hpp"

namespace meshgrad::testing {
namespace {

using Strings = std::vector<std::string>;

Strings expand_to_strings(const std::string& range) {
  const ConfigNode section = parse_node("a: " + range);
  return Sweep(&section).get_axes().at(0).labels;
}

Strings format_points(const std::string& text) {
  const ConfigNode section = parse_node(text);
  const Sweep sweep(&section);
  Strings points;
  for (int point = 0; point < sweep.point_count(); ++point) {
    for (const std::string& cell : sweep.get_csv_values(point)) {
      (point < std::ssize(points) ? points.back() : points.emplace_back()) += cell + ";";
    }
  }
  return points;
}

void check_plan_error(const Strings& overrides, ErrorCode code,
                      std::initializer_list<std::string_view> fragments) {
  check_error([&] { StudyPlan{make_scenario_document(overrides)}; }, code, fragments);
}

}  // namespace

TEST_SUITE_BEGIN("scenario");

TEST_CASE("linear and logarithmic ranges preserve their units") {
  CHECK(expand_to_strings("{from: 0, to: 10%, points: 3}") == Strings{"0%", "5%", "10%"});
  CHECK(expand_to_strings("{from: 500ms, to: 2s, step: 750ms}") == Strings{"0.5s", "1.25s", "2s"});
  CHECK(expand_to_strings("{from: 0.3, to: -0.1, step: 0.1}") ==
        Strings{"0.3", "0.2", "0.1", "0", "-0.1"});
  CHECK(expand_to_strings("{from: 4, to: 64, points: 5, scale: log}") ==
        Strings{"4", "8", "16", "32", "64"});
  CHECK(expand_to_strings("{from: 4, to: 64, points: 4, scale: log, whole: true}") ==
        Strings{"4", "10", "25", "64"});
  check_error([] { expand_to_strings("{from: 0, to: 1, points: 3, scale: log}"); },
              errc::out_of_range);
  check_error([] { expand_to_strings("{from: 1ms, to: 1kB, points: 3}"); }, errc::invalid_value,
              {"to: ", "'1kB'"});
  check_error([] { expand_to_strings("{from: 0, to: 1, step: 1e-9}"); }, errc::invalid_value,
              {"step: ", "100000"});
}

TEST_CASE("swept keys form a product or are zipped, with CSV values in base units or labels") {
  CHECK(format_points("{a: [10ms, 2%], b: {one: {kind: x}, two: 5}}") ==
        Strings{"0.01;one;", "0.01;two;", "0.02;one;", "0.02;two;"});
  CHECK(format_points("{a: [1kB, 1Mbit/s, local, {x: [1]}]}") ==
        Strings{"1000;", "1000000;", "local;", "{x: [1]};"});
  const Strings zipped{"1;3;5;", "1;3;6;", "2;4;5;", "2;4;6;"};
  CHECK(format_points("{zip: {a: [1, 2], b: [3, 4]}, c: [5, 6]}") == zipped);
  CHECK(format_points("{a: [1, 2], b: [3, 4], c: [5, 6], zip: [a, b]}") == zipped);
  CHECK(format_points("{a: [1, 1], b: [3, 4], zip: true}") == Strings{"1;3;", "1;4;"});
  check_error([] { format_points("{zip: {a: [1, 2], b: [3]}}"); }, errc::size_mismatch,
              {"b\n1\n2"});
  check_error([] { format_points("{a: [1s, 1000ms]}"); }, errc::duplicate_name);
  check_error([] { format_points("{a: 5}"); }, errc::invalid_value, {"a: ", "'5'"});
  check_error(
      [] { format_points("{a: {from: 0, to: 1, points: 999}, b: {from: 0, to: 1, points: 999}}"); },
      errc::limit_exceeded, {"998001"});
}

TEST_CASE("zipped keys share an axis, which has numeric values only if its first key has") {
  const ConfigNode section = parse_node("{a: [1ms, 2s], b: [x, 7, y], c: [u, v], zip: [a, c]}");
  const std::vector<Sweep::Axis> axes = Sweep(&section).get_axes();
  REQUIRE(axes.size() == 2);
  CHECK(axes[0].name == "a, c");
  CHECK(axes[0].labels == Strings{"1ms, u", "2s, v"});
  CHECK(axes[0].numeric_values == std::vector{0.001, 2.0});
  CHECK(axes[1].numeric_values.empty());
  CHECK(axes[0].get_index(5) == 1);
  CHECK(axes[1].get_index(5) == 2);
}

TEST_CASE("a sweep point applies section overrides before nested keys") {
  const StudyPlan plan(make_scenario_document(
      {"algorithms=[{kind: dsgd}, {kind: gt_dsgd}]", "sweep.topology.nodes=[4, 9]",
       "sweep.topology={ring: {kind: ring}, grid: {kind: grid}}",
       "sweep.algorithms.*.step=[0.1, 0.05]"}));
  CHECK(plan.run_count() == 16);
  CHECK(simulate(*plan.make_scenario(7, 0), 1).x ==
        simulate_with({"topology={kind: grid, nodes: 9}"}).x);
  CHECK(&plan.make_scenario(6, 0)->problem == &plan.make_scenario(5, 0)->problem);
  CHECK(StudyPlan(parse_yaml(to_yaml(plan.document()), "/elsewhere/s.yaml")).fingerprint() ==
        plan.fingerprint());
  CHECK(StudyPlan(make_scenario_document(
                      {"sweep.network.loss=[0, 1%]", "sweep.seed=[1, 2, 3]", "network.loss=5%"}))
            .run_count() == 3);
}

TEST_CASE("all sweep points are validated in advance, and errors identify the invalid point") {
  check_plan_error({"topology.kind=hypercube", "sweep.topology.nodes=[4, 8, 12]"},
                   errc::invalid_value, {"8", "16", "topology.nodes = 12"});
  check_plan_error({"sweep.network.latancy=[1ms]"}, errc::unknown_key, {"'latency'"});
  check_plan_error({"sweep.algorithms.1.step=[0.1]"}, errc::out_of_range, {"algorithms\n1"});
}

TEST_CASE("--set takes precedence over swept keys") {
  const auto get_steps = [](const std::string& swept_key, const std::string& fixed_key) {
    const StudyPlan plan(
        make_scenario_document({"algorithms=[{kind: dsgd}, {kind: gt_dsgd, step: 9}]",
                                "sweep." + swept_key + "=[1, 2]", fixed_key + "=3"}));
    const auto last = plan.make_scenario(plan.sweep().point_count() - 1, 0);
    return Strings{last->instances[0].algorithm.step_text(),
                   last->instances[1].algorithm.step_text()};
  };
  CHECK(get_steps("algorithms.*.step", "algorithms.0.step") == Strings{"3", "2"});
  CHECK(get_steps("algorithms.0.step", "algorithms.*.step") == Strings{"3", "3"});
  CHECK(StudyPlan(make_scenario_document(
                      {"sweep.topology={r: {kind: ring, nodes: 4}}", "topology.nodes=9"}))
            .make_scenario(0, 0)
            ->topology.agent_count() == 9);
}

TEST_CASE("a plan inlines rule files, detects a modified graph file and round-trips through YAML") {
  const TemporaryDirectory directory;
  directory.write_file("mine.yaml", "update: x = mix(x) - step * grad(x)\n");
  directory.write_file("a.dot", "graph { a -- b }");
  const std::string graph = directory.write_file("b.dot", "graph { a -- b -- c }");
  const StudyPlan plan(read_scenario(directory.write_file(
      "s.yaml", to_yaml(make_scenario_document(
                    {"topology={kind: file}", "algorithms=[{rule: mine.yaml}]",
                     "sweep={topology.path: [a.dot, b.dot], algorithms.*.step: [0.05]}"})))));
  directory.write_file("mine.yaml", "update: x = 0\n");
  CHECK(simulate(*plan.make_scenario(1, 0)).x ==
        simulate_with({"topology={kind: path, nodes: 3}", "algorithms.0.kind=dsgd"}).x);
  CHECK(plan.configurations()[0].label == "mine");
  CHECK(plan.sweep().get_csv_values(1)[0] == "b.dot");
  CHECK(StudyPlan(parse_yaml(to_yaml(plan.document()), "/elsewhere/s.yaml")).fingerprint() ==
        plan.fingerprint());
  std::filesystem::last_write_time(
      graph, std::filesystem::last_write_time(graph) + std::chrono::seconds(1));
  CHECK_THROWS_AS(plan.make_scenario(1, 0), std::runtime_error);
}

TEST_CASE("a dataset is loaded once for all sweep points") {
  const TemporaryDirectory directory;
  const std::string file = directory.write_file("rows", "1 1:1\n0 1:2\n1 1:3\n0 1:4\n");
  const StudyPlan plan(
      make_scenario_document({"topology.nodes=2", "problem={kind: logistic, data: " + file + "}",
                              "sweep.seed={from: 1, to: 9, step: 1}"}));
  directory.write_file("rows", "gone");
  CHECK(plan.make_scenario(0, 0)->problem.cost().get_dataset_info()->row_count == 4);
}

TEST_CASE("redraw generates a different problem or graph for each trial") {
  const auto compare_trials = [](const std::string& redraw) {
    const StudyPlan plan(make_scenario_document(
        {"topology={kind: regular, nodes: 12, degree: 3}", "trials=2", "redraw=" + redraw}));
    const auto first = plan.make_scenario(0, 0);
    const auto second = plan.make_scenario(0, 1);
    return std::pair(
        first->problem.cost().get_optimum()->x != second->problem.cost().get_optimum()->x,
        first->topology.adjacency().receiver != second->topology.adjacency().receiver);
  };
  CHECK(compare_trials("[]") == std::pair(false, false));
  CHECK(compare_trials("problem") == std::pair(true, false));
  CHECK(compare_trials("[topology]") == std::pair(false, true));
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
