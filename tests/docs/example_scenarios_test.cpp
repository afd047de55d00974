// Runs every file under scenarios/, shortened. tests/cli/scenarios_test.cpp, tests/lab and
// tests/theory/papers_test.cpp check the claims that those files make.
#include "tests/docs/docs_fixture.hpp"

namespace meshgrad::testing {
namespace {

/// Checks that each run in out/ ended below the initial loss.
void check_loss_decreased(const DocsFixture& fixture) {
  const double initial_loss = get_number(fixture.read_table("out/metrics.csv").at(0), "loss");
  for (const CsvRecord& row : fixture.read_table("out/summary.csv"))
    CHECK(get_number(row, "loss") < initial_loss);
}

/// Trains a reduced network on a complete graph. With ten classes, chance accuracy is 0.1.
void check_classifier_learns(DocsFixture& fixture, const std::string& scenario) {
  fixture.check_scenario_runs(
      scenario,
      "--set topology=null --set topology.kind=complete --set topology.nodes=10 "
      "--set problem.hidden=4 --set algorithms.*.step=1 --set stop.epochs=6 --set log.sample=null");
  check_loss_decreased(fixture);
  for (const CsvRecord& row : fixture.read_table("out/summary.csv"))
    CHECK(get_number(row, "accuracy") > 0.3);
}

}  // namespace

TEST_SUITE_BEGIN("docs");

TEST_CASE("every shipped scenario and rule runs") {
  DocsFixture fixture;
  for (const auto& file : list_source_files("scenarios", ".yaml")) {
    INFO(file.string());
    const ConfigNode document = load_yaml(kSourceDirectory / file);
    if (document.find("update") != nullptr) {
      fixture.check_scenario_runs(
          "scenarios/quickstart.yaml",
          fmt::format("{} --set algorithms.0.kind=null --set algorithms.0.rule={}",
                      kShortRunOverrides, file.string()));
    } else if (document["problem"].find("hidden") != nullptr) {
      fixture.check_scenario_runs(
          file.string(), kShortRunOverrides + " --set problem.hidden=1 --set log.sample.agents=1");
      check_classifier_learns(fixture, file.string());
    } else {
      fixture.check_scenario_runs(file.string(), kShortRunOverrides);
      if (document["problem"].find("data") != nullptr) check_loss_decreased(fixture);
    }
  }
}

TEST_CASE("the error for a missing data set names its download source and expected path") {
  DocsFixture fixture;
  CHECK(fixture.run_shell_command(
            "MESHGRAD_DATA=/nowhere meshgrad run scenarios/papers/gt-dsgd/figure-2-a9a.yaml") == 2);
  fixture.check_printed_error(errc::file_not_found, {"libsvmtools", "$MESHGRAD_DATA/a9a"});
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
