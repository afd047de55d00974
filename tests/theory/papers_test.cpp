// Runs shortened scenarios of the two papers and checks the claim in each one's header comment.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tests/cli/cli_fixture.hpp"

namespace meshgrad::testing {
namespace {

/// Returns the mean over trials of `column` in summary.csv. The map key is the values of the swept
/// `keys` and the algorithm label, joined by spaces.
std::map<std::string, double> run_and_average(const std::string& arguments,
                                              const std::string& column,
                                              const std::vector<std::string>& keys = {}) {
  CliFixture cli;
  REQUIRE_MESSAGE(cli.run_meshgrad("run --out out scenarios/papers/" + arguments) == 0,
                  cli.stderr_text);
  std::map<std::string, double> sums;
  std::map<std::string, int> counts;
  for (const CsvRecord& row : cli.read_table("out/summary.csv")) {
    std::string name;
    for (const std::string& key : keys) name += row.at(key) + " ";
    name += row.at("algorithm");
    sums[name] += get_number(row, column);
    ++counts[name];
  }
  for (auto& [name, sum] : sums) sum /= counts[name];
  return sums;
}

}  // namespace

TEST_SUITE_BEGIN("theory");

TEST_CASE("Figure 1: the consensus error increases with lambda") {
  const auto error = run_and_average("gt-dsgd/figure-1.yaml", "consensus_error", {"topology"});
  CHECK(error.at("exponential gt_dsgd") < error.at("grid gt_dsgd"));
  CHECK(error.at("grid gt_dsgd") < error.at("geometric gt_dsgd"));
  CliFixture cli;
  for (const auto& [graph, lambda] :
       std::map<std::string, double>{{"exponential", 0.6}, {"grid", 0.93}, {"geometric", 0.99}}) {
    const ConfigNode scenario = load_yaml(cli.get_path("scenarios/papers/gt-dsgd/figure-1.yaml"));
    REQUIRE(cli.run_meshgrad(fmt::format(
                "inspect scenarios/papers/gt-dsgd/figure-1.yaml --json --set 'topology={}'",
                to_flow_yaml(scenario["sweep"]["topology"][graph]))) == 0);
    CHECK(std::abs(nlohmann::json::parse(cli.stdout_text)["lambda"].get<double>() - lambda) <
          0.005);
  }
}

TEST_CASE("Figure 5(a) and (b): the steady gap decreases with the step and with tracking") {
  const std::string suffix = ".yaml --set trials=2 --set stop.iterations=2400";
  const auto tracked = run_and_average("gt-dsgd/figure-5a" + suffix, "steady_gap");
  const auto untracked = run_and_average("gt-dsgd/figure-5b" + suffix, "steady_gap");
  CHECK(tracked.at("step 0.005") < tracked.at("step 0.02") / 2);
  CHECK(tracked.at("step 0.001") < tracked.at("step 0.005") / 2);
  CHECK(tracked.at("step 0.0002") > tracked.at("step 0.02"));  // not converged yet
  for (const char* step : {"step 0.02", "step 0.005", "step 0.001"}) {
    CHECK(tracked.at(step) < untracked.at(step) / 4);
  }
}

TEST_CASE("Figure 5(c) and (d): faster step decay lowers the gap to that of centralized SGD") {
  const std::string suffix = ".yaml --set trials=4 --set stop.iterations=8000";
  const auto by_exponent = run_and_average("gt-dsgd/figure-5c" + suffix, "steady_gap");
  CHECK(by_exponent.at("tau 0.8") < by_exponent.at("tau 0.6") / 2);
  CHECK(by_exponent.at("tau 1") < by_exponent.at("tau 0.8") / 2);
  const auto by_graph = run_and_average("gt-dsgd/figure-5d" + suffix, "steady_gap", {"topology"});
  for (const std::string graph : {"exponential", "grid", "geometric"}) {
    CHECK(by_graph.at(graph + " gt_dsgd") ==
          approx(by_graph.at(graph + " centralized_sgd"), graph == "geometric" ? 0.4 : 0.1));
  }
}

TEST_CASE("the MSD advantage of exact diffusion on sparse graphs increases with the node count") {
  const auto msd = run_and_average(
      "bias-correction/sparse-graphs.yaml --set trials=3 --set stop.iterations=6000 "
      "--set 'sweep.topology.nodes=[9, 64]'",
      "steady_msd", {"topology.kind", "topology.nodes"});
  for (const std::string graph : {"ring", "path", "grid"}) {
    const auto compute_msd_ratio = [&](const std::string& nodes) {
      return msd.at(graph + nodes + "diffusion") / msd.at(graph + nodes + "exact_diffusion");
    };
    CHECK(compute_msd_ratio(" 64 ") > 1.5);
    CHECK(compute_msd_ratio(" 64 ") > 1.5 * compute_msd_ratio(" 9 "));
  }
}

TEST_CASE("diffusion has a lower MSD than exact diffusion on the complete graph") {
  const auto msd = run_and_average(
      "bias-correction/complete-graph.yaml --set trials=1 --set stop.iterations=8000 "
      "--set 'algorithms.*.step=0.05'",
      "steady_msd");
  CHECK(msd.at("diffusion") < msd.at("exact_diffusion") / 1.5);
  CHECK(msd.at("diffusion") < msd.at("diging") / 1.1);
  CHECK(msd.at("diffusion") == approx(msd.at("gt_dsgd"), 1e-9));
}

TEST_CASE("the MSDs of diffusion and exact diffusion converge as the step decreases") {
  const auto msd = run_and_average(
      "bias-correction/shrinking-step.yaml --set trials=1 --set 'sweep={zip: {algorithms.*.step: "
      "[0.02, 0.0002], stop.iterations: [4000, 160000]}}'",
      "steady_msd", {"stop.iterations"});
  CHECK(msd.at("4000 diffusion") > 4 * msd.at("4000 exact_diffusion"));
  CHECK(msd.at("160000 diffusion") == approx(msd.at("160000 exact_diffusion"), 0.35));
}

TEST_CASE("on logistic regression, exact diffusion has the lower MSD only on sparse graphs") {
  const auto msd = run_and_average(
      "bias-correction/logistic.yaml --set trials=1 --set stop.iterations=6000 "
      "--set 'algorithms.*.step=0.1'",
      "steady_msd", {"topology.kind"});
  CHECK(msd.at("ring exact_diffusion") < msd.at("ring diffusion") / 10);
  CHECK(msd.at("grid exact_diffusion") < msd.at("grid diffusion") / 5);
  CHECK(msd.at("complete diffusion") < msd.at("complete exact_diffusion") / 1.3);
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
