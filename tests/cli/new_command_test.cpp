#include "tests/cli/cli_fixture.hpp"

namespace meshgrad::testing {

TEST_SUITE_BEGIN("cli");

TEST_CASE("the scenario template runs, also with its optional keys uncommented") {
  CliFixture cli;
  REQUIRE(cli.run_meshgrad("new mine.yaml") == 0);
  REQUIRE(cli.run_meshgrad("run mine.yaml --out plain") == 0);
  CHECK(cli.read_table("plain/summary.csv").size() == 2 * 5);
  REQUIRE(cli.run_script("sed -E 's/^( *)# (  |- |target:|sweep:)/\\1\\2/' mine.yaml >all.yaml && "
                         "$meshgrad run all.yaml --out all") == 0);
  CHECK(cli.read_table("all/summary.csv").size() == 3 * 3 * 5);
  CHECK(cli.read_file("all/summary.csv").contains(",reached,"));
}

TEST_CASE("new overwrites a file only with --force") {
  CliFixture cli;
  cli.write_file("mine.yaml", "my work");
  cli.check_input_error("new mine.yaml", errc::file_exists);
  CHECK(cli.read_file("mine.yaml") == "my work");
  cli.check_input_error("new scenarios --force", errc::invalid_value);
  CHECK(cli.run_meshgrad("new mine.yaml --force") == 0);
  CHECK(cli.read_file("mine.yaml").contains("topology:"));
}

TEST_CASE("the man page lists every option in each command's --help") {
  CliFixture cli;
  REQUIRE(cli.run_script("$meshgrad man | sed 's/\\\\-/-/g'") == 0);
  const std::string page = cli.stdout_text;
  for (const char* command : {"new", "run", "live", "lab", "inspect", "report", "list"}) {
    const std::size_t start = page.find(fmt::format(".SS {}\n", command));
    REQUIRE(start != std::string::npos);
    const std::string section = page.substr(start, page.find("\n.S", start) - start);
    // grep fails unless the command has an option besides --help.
    REQUIRE(cli.run_script(fmt::format(
                "$meshgrad {} --help >help && grep -o -e '--[a-z]*' help | grep -v -e --help",
                command)) == 0);
    for (LineReader options(cli.stdout_text); options.advance();)
      CHECK(section.contains(options.line()));
  }
  CHECK(page.contains(".SS schema\n"));
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
