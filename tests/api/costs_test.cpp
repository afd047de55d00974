#include <set>

#include "tests/api/api_assertions.hpp"
#include "tests/cli/cli_fixture.hpp"

namespace meshgrad::testing {
namespace {

constexpr const char* kScenario = R"(
topology: {kind: complete, nodes: 3}
network: {latency: 1s}
problem: {x0: [1, 2], noise: 0.1}
algorithms: [{kind: gt_dsgd, step: 0.1/L}]
stop: {iterations: 10}
)";

/// f_i(x) = ‖x − (i, −i)‖²/2
api::Costs make_quadratic_costs() {
  return {
      .dimension = 2,
      .value = [](int i, auto x) { return (std::pow(x[0] - i, 2) + std::pow(x[1] + i, 2)) / 2; },
      .gradient =
          [](int i, auto x, auto out) {
            out[0] = x[0] - i;
            out[1] = x[1] + i;
          },
      .optimum = {1, -1},
      .smoothness = 1};
}

api::Simulation make_builtin_simulation() {
  return api::Simulation::from_yaml(kScenario)
      .set("problem.kind=quadratic")
      .set("problem.centers=[[0, 0], [1, -1], [2, -2]]");
}

}  // namespace

TEST_SUITE_BEGIN("api");

TEST_CASE("user-defined costs give the same metrics as the equivalent built-in costs") {
  const api::Row actual =
      api::Simulation::from_yaml(kScenario).use_costs(make_quadratic_costs()).run().at(0).last;
  const api::Row expected = make_builtin_simulation().run().at(0).last;
  CHECK(actual.columns.size() == expected.columns.size());
  for (const char* metric : {"loss", "gap", "grad_norm2", "msd", "tracking_error"}) {
    CHECK(actual.columns.at(metric) == approx(expected.columns.at(metric), 1e-10));
  }
}

TEST_CASE("mean_value replaces the per-agent cost evaluations until a crash") {
  api::Costs costs = make_quadratic_costs();
  int call_count = 0;
  costs.value = [&](int i, auto x) { return ++call_count, make_quadratic_costs().value(i, x); };
  costs.mean_value = [](auto x) { return make_quadratic_costs().value(1, x) + 2.0 / 3; };
  costs.mean_gradient = [](auto x, auto out) { make_quadratic_costs().gradient(1, x, out); };
  for (const char* faults : {"[]", "{kind: crash, agent: 0, at: 5s}"}) {
    CHECK(call_count == 0);
    const std::string assignment = fmt::format("network.faults={}", faults);
    const api::Row actual =
        api::Simulation::from_yaml(kScenario).use_costs(costs).set(assignment).run().at(0).last;
    const api::Row expected = make_builtin_simulation().set(assignment).run().at(0).last;
    for (const char* metric : {"loss", "grad_norm2"}) {
      CHECK(actual.columns.at(metric) == approx(expected.columns.at(metric), 1e-10));
    }
  }
  CHECK(call_count > 0);
}

TEST_CASE("surviving agents retain their user-defined costs after a crash") {
  const std::string crash = "network.faults={kind: crash, agent: 0, at: 5s}";
  const api::Row actual = api::Simulation::from_yaml(kScenario)
                              .use_costs(make_quadratic_costs())
                              .set(crash)
                              .run()
                              .at(0)
                              .last;
  REQUIRE(actual.x.size() == 2);
  CHECK(actual.columns.at("loss") ==
        approx(make_builtin_simulation().set(crash).run().at(0).last.columns.at("loss")));
  CHECK_FALSE(actual.columns.contains("msd"));
}

TEST_CASE("costs are rejected if they are incomplete or problem.kind is set") {
  const auto check_costs_error = [](void (*modify)(api::Costs&), ErrorCode code) {
    api::Costs costs = make_quadratic_costs();
    modify(costs);
    check_api_error([&] { api::Simulation::from_yaml(kScenario).use_costs(costs); }, code);
  };
  check_costs_error([](api::Costs& costs) { costs.value = {}; }, errc::missing_value);
  check_costs_error([](api::Costs& costs) { costs.gradient = {}; }, errc::missing_value);
  check_costs_error([](api::Costs& costs) { costs.dimension = 0; }, errc::out_of_range);
  check_costs_error([](api::Costs& costs) { costs.optimum = {1}; }, errc::size_mismatch);
  check_api_error([] { make_builtin_simulation().use_costs(make_quadratic_costs()).run(); },
                  errc::unknown_key);
}

TEST_CASE("sample_gradients receives all agents in one call, and seeds that algorithms share") {
  // At this dimension, the executor would otherwise process one agent at a time.
  constexpr int kDimension = 20'000;
  const auto sample = [](std::uint64_t seed, int agent) {
    return static_cast<double>(seed % 1000) + agent;
  };
  std::vector<std::uint64_t> seeds;
  std::set<std::size_t> batch_sizes;
  api::Costs costs{.dimension = kDimension,
                   .value = [](int, auto) { return 0.0; },
                   .gradient = [](int, auto, auto) {}};
  costs.sample_gradients = [&](auto agents, auto x, std::uint64_t seed, auto out) {
    REQUIRE(x.size() == agents.size() * kDimension);
    seeds.push_back(seed);
    batch_sizes.insert(agents.size());
    for (std::size_t i = 0; i < agents.size(); ++i) out[i * kDimension] = sample(seed, agents[i]);
  };
  auto simulation = api::Simulation::from_yaml(R"(
    trials: 2
    topology: {kind: ring, nodes: 3}
    algorithms: [{update: x = x - grad(x)}, {kind: dsgd, step: 0.5}]
    stop: {iterations: 4}
    log: {metrics: []}
  )");
  const std::vector<api::Result> results = simulation.use_costs(costs).run();

  CHECK(batch_sizes == std::set<std::size_t>{3});
  REQUIRE(seeds.size() == 2 * 2 * 4);
  CHECK(std::set(seeds.begin(), seeds.begin() + 8).size() == 8);
  CHECK(std::equal(seeds.begin(), seeds.begin() + 8, seeds.begin() + 8));
  for (int agent = 0; agent < 3; ++agent) {
    double expected = 0;
    for (int k = 0; k < 4; ++k) expected -= sample(seeds[k], agent);
    CHECK(results.at(0).last.x.at(agent).at(0) == expected);
  }
  CHECK((simulation.set("engine=events").run().at(3).last.x == results.at(3).last.x));
}

TEST_CASE("sample_gradients receives the survivors' original ids after a crash") {
  api::Costs costs = make_quadratic_costs();
  std::vector<int> last_agents;
  costs.sample_gradients = [&](auto agents, auto, auto, auto) { last_agents.assign_range(agents); };
  api::Simulation::from_yaml(kScenario)
      .use_costs(costs)
      .set("network.faults={kind: crash, agent: 1, at: 5s}")
      .run();
  CHECK(last_agents == std::vector{0, 2});
}

TEST_CASE("a study with user-defined costs writes files from which the program makes a report") {
  CliFixture cli;
  api::Simulation::from_yaml(kScenario)
      .use_costs(make_quadratic_costs())
      .run_study({.output_directory = cli.get_path("o")});
  const std::string report = cli.read_file("o/report.html");
  CHECK(get_number(cli.read_table("o/metrics.csv").at(0), "msd") == 9);  // ‖(1, 2) − (1, −1)‖²
  REQUIRE(cli.run_meshgrad("report o") == 0);
  CHECK((cli.read_file("o/report.html") == report));
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
