// Tests of the help and list commands, and of usage errors.
#include "tests/cli/cli_fixture.hpp"

namespace meshgrad::testing {

TEST_SUITE_BEGIN("cli");

TEST_CASE("list finds a key or a kind at any depth") {
  CliFixture cli;
  const auto list_contains = [&](const std::string& name, std::string_view substring) {
    REQUIRE_MESSAGE(cli.run_meshgrad("list " + name) == 0, cli.stderr_text);
    return cli.stdout_text.contains(substring);
  };
  CHECK(list_contains("latency", "pareto"));
  CHECK(!list_contains("latency", "gilbert_elliott"));
  CHECK(list_contains("lognormal", "sigma"));
  CHECK(!list_contains("lognormal", "pareto"));
  CHECK(list_contains("log.sample.rows", "rows  count"));
  CHECK(list_contains("sweep", "zip"));
  CHECK(list_contains("radius", "geometric"));
  CHECK(list_contains("r_fast", "asynchronous"));
  CHECK(!list_contains("r_fast", "gt_dsgd"));
  cli.check_input_error("list log.latency", errc::unknown_name, {"log.latency"});

  // Shared keys are described once when listing all kinds, and in full when listing a single kind.
  CHECK(list_contains("problems", "as for softmax: data, "));
  CHECK(list_contains("mlp", " partition  "));
}

TEST_CASE("help is a subcommand, and usage errors suggest a correction") {
  CliFixture cli;
  REQUIRE(cli.run_meshgrad("help") == 0);
  CHECK(cli.stdout_text.contains("Start with"));
  REQUIRE(cli.run_meshgrad("help run") == 0);
  CHECK(cli.stdout_text.contains("--threads"));

  const std::map<std::string, std::string> expected_hints{
      {"help rnu", "'run'"},
      {"help -- --out", "[unknown_name]"},
      {"mine.yaml", "`run`"},
      {"run mine.yaml --trials 5", "--set trials=5"},
      {"report", "`meshgrad help report`"}};
  for (const auto& test_case : expected_hints) {
    CHECK(cli.run_meshgrad(test_case.first) == 2);
    CHECK_MESSAGE(cli.stderr_text.contains(test_case.second), cli.stderr_text);
  }
}

TEST_CASE("--patience is an alias of --timeout") {
  CliFixture cli;
  for (const std::string option : {"--timeout", "--patience"}) {
    cli.check_input_error("live mine.yaml " + option + " 5ms", errc::invalid_value,
                          {"--timeout", "5ms"});
  }
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
