// Checks the claim in the header comment of each shipped scenario.
#include "tests/cli/cli_fixture.hpp"

namespace meshgrad::testing {
namespace {

/// Runs a shipped scenario and returns the first trial's summary rows, keyed by algorithm label.
std::map<std::string, CsvRecord> run_shipped_scenario(CliFixture& cli, const std::string& name,
                                                      int trial_count = 1) {
  REQUIRE(cli.run_meshgrad(fmt::format("run scenarios/{}.yaml --out out --set trials={}", name,
                                       trial_count)) == 0);
  std::map<std::string, CsvRecord> rows;
  for (const CsvRecord& row : cli.read_table("out/summary.csv"))
    rows.emplace(row.at("algorithm"), row);
  return rows;
}

}  // namespace

TEST_SUITE_BEGIN("cli");

TEST_CASE("quickstart: gt_dsgd reaches a lower msd than dsgd with twice the rounds") {
  CliFixture cli;
  auto rows = run_shipped_scenario(cli, "quickstart");
  CHECK(get_number(rows["gt_dsgd"], "msd") < get_number(rows["dsgd"], "msd") / 1000);
  CHECK(get_number(rows["gt_dsgd"], "rounds") == 2 * get_number(rows["dsgd"], "rounds"));
  CHECK(get_number(rows["gt_dsgd"], "dropped") > 0);
  CHECK(rows["dsgd"]["tracking_error"].empty());
}

TEST_CASE("every-algorithm: all algorithms except dsgd and diffusion reach the target") {
  CliFixture cli;
  const auto rows = run_shipped_scenario(cli, "every-algorithm");
  REQUIRE(rows.size() ==
          load_yaml(cli.get_path("scenarios/every-algorithm.yaml"))["algorithms"].items().size());
  for (const auto& [label, row] : rows) {
    CHECK(row.at("status") == (label == "dsgd" || label == "diffusion" ? "finished" : "reached"));
  }
}

TEST_CASE("decaying-step: a decaying step reaches a lower gap than a constant step") {
  CliFixture cli;
  run_shipped_scenario(cli, "decaying-step", 6);
  std::map<std::string, double> gaps;
  for (const CsvRecord& row : cli.read_table("out/summary.csv")) {
    gaps[row.at("algorithm")] += get_number(row, "gap");
  }
  CHECK(gaps["decaying"] < gaps["constant"] / 10);
}

TEST_CASE("logistic: gt_dsgd reaches a lower gap than dsgd") {
  CliFixture cli;
  auto rows = run_shipped_scenario(cli, "logistic");
  CHECK(get_number(rows["gt_dsgd"], "gap") < get_number(rows["dsgd"], "gap") / 10);
}

TEST_CASE("custom-rule: custom rules use the expected number of rounds") {
  CliFixture cli;
  auto rows = run_shipped_scenario(cli, "custom-rule");
  CHECK(get_number(rows["tracked_momentum"], "rounds") == 2000);
  CHECK(get_number(rows["local steps"], "rounds") == 200);
}

TEST_CASE("recovery: only retransmit and running_sum converge exactly") {
  CliFixture cli;
  const auto rows = run_shipped_scenario(cli, "recovery");
  REQUIRE(rows.size() == 5);
  for (const auto& [label, row] : rows) {
    const bool is_exact = label == "retransmit" || label == "running_sum";
    CHECK((get_number(row, "msd") < 1e-20) == is_exact);
    CHECK(row.at("note").contains("[substituted_values]") == !is_exact);
    if (!is_exact) CHECK(cli.stdout_text.contains("\n" + label + ": "));
  }
}

TEST_CASE("straggler: r_fast is faster than gt_dsgd, and ad_psgd is flagged as biased") {
  CliFixture cli;
  auto rows = run_shipped_scenario(cli, "straggler");
  CHECK(rows["gt_dsgd"]["status"] == "reached");
  CHECK(rows["r_fast"]["status"] == "reached");
  CHECK(get_number(rows["r_fast"], "time") < get_number(rows["gt_dsgd"], "time") / 2);
  CHECK(rows["ad_psgd"]["can_be_biased"] == "true");
}

TEST_CASE("partition: retransmit and running_sum converge exactly, and stale does not") {
  CliFixture cli;
  auto rows = run_shipped_scenario(cli, "partition");
  CHECK(get_number(rows["retransmit"], "msd") < 1e-20);
  CHECK(get_number(rows["running_sum"], "msd") < 1e-20);
  CHECK(get_number(rows["stale"], "msd") > 1e-3);
}

TEST_CASE("wide-area: local synchronization is faster than a barrier") {
  CliFixture cli;
  auto rows = run_shipped_scenario(cli, "wide-area");
  CHECK(rows["gt_dsgd with a barrier"]["status"] == "reached");
  CHECK(get_number(rows["gt_dsgd with local sync"], "time") <
        get_number(rows["gt_dsgd with a barrier"], "time"));
}

TEST_CASE("compression: beer is faster than gt_dsgd, and choco_sgd misses the target") {
  CliFixture cli;
  auto rows = run_shipped_scenario(cli, "compression");
  CHECK(rows["beer"]["status"] == "reached");
  CHECK(rows["choco_sgd"]["status"] == "finished");
  CHECK(get_number(rows["beer"], "time") < get_number(rows["gt_dsgd"], "time") / 2);
}

TEST_CASE("directed: push-based tracking reaches the target") {
  CliFixture cli;
  auto rows = run_shipped_scenario(cli, "directed");
  CHECK(rows["push_diging"]["status"] == "reached");
  CHECK(rows["push_pull"]["status"] == "reached");
  CHECK(rows["sgp"]["status"] == "finished");
  CHECK(get_number(rows["sgp"], "msd") < get_number(rows["tracking without push"], "msd") / 100);
}

TEST_CASE("local-steps: drift-corrected methods are faster than exact_diffusion") {
  CliFixture cli;
  auto rows = run_shipped_scenario(cli, "local-steps");
  CHECK(rows["local_dsgd"]["status"] == "finished");
  for (const char* label : {"k_gt", "led", "proxskip"}) {
    CHECK(rows[label]["status"] == "reached");
    CHECK(get_number(rows[label], "time") < get_number(rows["exact_diffusion"], "time") / 3);
  }
}

TEST_CASE("variance-reduction: gt_svrg and gt_sarah reach a lower msd than gt_dsgd") {
  CliFixture cli;
  auto rows = run_shipped_scenario(cli, "variance-reduction");
  for (const char* label : {"gt_svrg", "gt_sarah"}) {
    CHECK(get_number(rows[label], "epoch") == approx(100, 0.011));
    CHECK(get_number(rows[label], "msd") < get_number(rows["gt_dsgd"], "msd") / 1e6);
  }
}

TEST_CASE("one-peer: gt_dsgd matches all-reduce in iterations and bytes, in less time") {
  CliFixture cli;
  auto rows = run_shipped_scenario(cli, "one-peer");
  CHECK(rows["gt_dsgd"]["status"] == "reached");
  CHECK(get_number(rows["all_reduce_sgd"], "rounds") ==
        126 * get_number(rows["all_reduce_sgd"], "iteration"));
  CHECK(get_number(rows["gt_dsgd"], "iteration") ==
        approx(get_number(rows["all_reduce_sgd"], "iteration"), 0.02));
  CHECK(get_number(rows["gt_dsgd"], "bytes") ==
        approx(get_number(rows["all_reduce_sgd"], "bytes"), 0.05));
  CHECK(get_number(rows["gt_dsgd"], "time") < get_number(rows["all_reduce_sgd"], "time") / 30);
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
