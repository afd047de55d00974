#include "tests/api/api_assertions.hpp"
#include "tests/cli/cli_fixture.hpp"

namespace meshgrad::testing {
namespace {

constexpr const char* kSweepScenario = R"(
trials: 2
topology: {kind: ring, nodes: 4}
network: {latency: 10ms, loss: 10%}
problem: {kind: quadratic, dimension: 2, noise: 0.1}
algorithms: [{kind: gt_dsgd, step: tune}, {kind: r_fast, step: 0.01}]
stop: {iterations: 20}
redraw: problem
sweep: {network.loss: [0, 10%]}
)";

/// Agent 0 sends its scaled gradient to its first receiver after 1 s, which computes x from it.
class ForwardingActor : public api::Actor {
 public:
  explicit ForwardingActor(const Setup& setup) : setup_(setup), x_(setup.x0) {}

  void on_start(api::Port& port) override {
    if (setup_.agent == 0) port.request_gradient(x_);
  }
  void on_gradient(api::Port& port, std::span<const double> gradient) override {
    payload_ = {gradient[0] * port.step()};
    port.set_timer(std::chrono::seconds(1), 7);
  }
  void on_timer(api::Port& port, std::int64_t tag) override {
    port.send(setup_.receivers.at(0), tag, payload_, api::Port::Delivery::reliable);
  }
  void on_message(api::Port& /*port*/, int sender, std::int64_t tag,
                  std::span<const double> values) override {
    x_ = {values[0] * setup_.weights.at(sender) + static_cast<double>(tag)};
  }
  std::span<const double> x() const override { return x_; }

 private:
  Setup setup_;
  std::vector<double> x_;
  std::vector<double> payload_;
};

std::unique_ptr<api::Actor> make_forwarding_actor(const api::Actor::Setup& setup) {
  return std::make_unique<ForwardingActor>(setup);
}

}  // namespace

TEST_SUITE_BEGIN("api");

TEST_CASE("the library's rows equal the command-line program's output") {
  CliFixture cli;
  const std::string file = cli.write_file("s.yaml", kSweepScenario);
  REQUIRE(cli.run_meshgrad("run s.yaml --out out --set seed=3") == 0);
  const std::vector<CsvRecord> expected_rows = cli.read_table("out/metrics.csv");
  std::size_t row_count = 0;
  const auto results = api::Simulation::from_file(file).set("seed=3").run([&](const api::Row& row) {
    CsvRecord record = expected_rows.at(row_count++);
    CHECK(record.extract("algorithm").mapped() == row.algorithm);
    CHECK(record.extract("trial").mapped() == std::to_string(row.trial));
    CHECK(record.extract("network.loss").mapped() == row.swept.at("network.loss"));
    std::map<std::string, double> columns;
    for (const auto& [name, field] : record) {
      if (!field.empty()) columns[name] = std::stod(field);
    }
    CHECK((columns == row.columns));
  });
  CHECK(row_count == expected_rows.size());
  const std::vector<CsvRecord> summary = cli.read_table("out/summary.csv");
  REQUIRE(results.size() == summary.size());
  CHECK(results.at(0).tuned.at("step") == get_number(summary[0], "step"));
  for (std::size_t run = 0; run < results.size(); ++run) {
    CHECK(results[run].status == summary[run].at("status"));
    CHECK(results[run].steady.at("msd") == get_number(summary[run], "steady_msd"));
    CHECK(results[run].columns.at("mean_grad_norm2") ==
          get_number(summary[run], "mean_grad_norm2"));
  }
}

TEST_CASE("a user-defined actor receives gradients, timers and messages in simulated time") {
  auto simulation = api::Simulation::from_yaml(R"(
    topology: {kind: directed_ring, nodes: 3}
    network: {latency: 2s, compute: 1s}
    problem: {kind: quadratic, centers: [-8, 0, 0]}
    algorithms: [{kind: courier, step: 0.5}]
    stop: {time: 5s}
  )");
  std::vector<std::pair<double, double>> x_by_time;
  simulation.add_actor("courier", make_forwarding_actor).run([&](const api::Row& row) {
    x_by_time.emplace_back(row.columns.at("time"), row.x.at(1).at(0));
  });
  // The message arrives after 1 s of computation, a timer of 1 s and 2 s of latency.
  REQUIRE(x_by_time.size() == 6);
  for (int second = 0; second <= 5; ++second) {
    CHECK(x_by_time[second].first == second);
    CHECK(x_by_time[second].second == approx(second < 4 ? 0 : 8 * 0.5 / 2 + 7));
  }
  const api::InputError error =
      check_api_error([&] { simulation.set("problem={kind: quadratic, dimension: 2}").run(); },
                      errc::size_mismatch);
  CHECK(error.values == std::vector<std::string>{"1", "2"});
  check_api_error([&] { simulation.add_actor("dsgd", make_forwarding_actor); },
                  errc::duplicate_name);
}

TEST_CASE("invalid input throws an error with a code and a location before any row is reported") {
  auto simulation = api::Simulation::from_yaml(kSweepScenario);
  simulation.set("sweep={topology.nodes: [4, many]}");
  check_api_error([&] { simulation.run([](const api::Row&) { FAIL("unexpected row"); }); },
                  errc::invalid_value);
  check_api_error([] { api::Simulation::from_yaml("[1"); }, errc::syntax_error);
  check_api_error([] { api::Simulation::from_file("absent.yaml"); }, errc::file_not_found);

  const TemporaryDirectory directory;
  const std::string file =
      directory.write_file("s.yaml", std::string(kSweepScenario) + "seed: x\n");
  const api::InputError error =
      check_api_error([&] { api::Simulation::from_file(file).run(); }, errc::invalid_value);
  CHECK(error.file == file);
  CHECK(error.line == 10);
  CHECK(error.key == "seed");
}

TEST_CASE("a result has the codes of its unused options and of its run's warnings") {
  const api::Result result = api::Simulation::from_yaml(kSweepScenario)
                                 .set("algorithms=[{kind: dsgd, step: 0.1}]")
                                 .set("network.stragglers={agents: [0], slowdown: 2}")
                                 .set("network.recovery=own")
                                 .run()
                                 .back();
  REQUIRE(result.note_codes.size() == result.notes.size());
  CHECK(result.note_codes.at(0) == "unused_stragglers");
  CHECK(result.note_codes.at(1) == "substituted_values");
  CHECK(result.can_be_biased);
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
