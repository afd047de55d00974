// Executes each page of the manual in order, in a separate temporary directory. A block that
// follows "save ... as `NAME`:" is written to that file. The language tag determines the check:
//
//   sh          commands, which must succeed; their runs are shortened
//   none        expected output of the preceding sh block, which then runs at full length
//   yaml        a scenario, a scenario fragment or a rule; it must run
//   cpp, cmake  an excerpt of a file that is compiled and run
//   text        not checked, for example a machine-dependent message
//   mermaid     a diagram; not checked
#include "tests/docs/docs_fixture.hpp"

namespace meshgrad::testing {
namespace {

struct SkipRule {
  std::string_view reason;
  std::vector<std::string_view> substrings;  ///< a command that contains any of these is skipped
};

const std::vector<SkipRule> kSkipRules{
    {"they install software from a network", {"apt ", "./bootstrap install", "micromamba "}},
    {"they build; tests/package/check packs and installs", {"cmake ", "cpack ", "man meshgrad"}},
    {"they are the checks themselves",
     {"./bootstrap test", "meshgrad_tests", ".ci/run", "tests/package/", "npm "}},
    {"they take minutes, and need other programs", {"tests/bench/", "tests/fuzz/"}}};

bool is_skipped(const std::string& command) {
  return std::ranges::any_of(kSkipRules, [&](const SkipRule& rule) {
    return std::ranges::any_of(
        rule.substrings, [&](std::string_view substring) { return command.contains(substring); });
  });
}

std::vector<std::string> split_commands(const std::string& block) {
  std::vector<std::string> commands;
  bool is_continuation = false;
  for (LineReader lines(block); lines.advance();) {
    if (lines.line().empty() || lines.line().starts_with('#')) continue;
    if (!is_continuation) commands.emplace_back();
    commands.back() += fmt::format("{}\n", lines.line());
    is_continuation = lines.line().ends_with('\\');
  }
  return commands;
}

std::string remove_whitespace(std::string_view text) {
  std::string result(text);
  std::erase_if(result, [](char character) { return character == ' ' || character == '\n'; });
  return result;
}

/// True if `line` matches `pattern`, in which "..." matches any text.
bool matches_pattern(std::string_view line, std::string_view pattern) {
  const std::size_t wildcard = pattern.find("...");
  if (wildcard == std::string_view::npos) return line == pattern;
  if (!line.starts_with(pattern.substr(0, wildcard))) return false;
  for (std::size_t end = wildcard; end <= line.size(); ++end) {
    if (matches_pattern(line.substr(end), pattern.substr(wildcard + 3))) return true;
  }
  return false;
}

/// Returns the first `expected` line that `actual` lacks, in order and ignoring whitespace, or "".
std::string find_missing_line(const std::string& expected, const std::string& actual) {
  LineReader actual_lines(actual);
  for (LineReader expected_lines(expected); expected_lines.advance();) {
    const std::string pattern = remove_whitespace(expected_lines.line());
    bool is_found = pattern.empty() || pattern == "...";
    while (!is_found && actual_lines.advance())
      is_found = matches_pattern(remove_whitespace(actual_lines.line()), pattern);
    if (!is_found) return std::string(expected_lines.line());
  }
  return "";
}

/// Creates the results of the README's runs if `command` calls `meshgrad report` on them.
void create_required_results(DocsFixture& fixture, const std::string& command) {
  for (const std::filesystem::path scenario : {"quickstart", "studies/second-round"}) {
    const std::string directory = "results/" + scenario.filename().string();
    if (command.contains("report " + directory) && !fixture.has_file(directory)) {
      REQUIRE(fixture.run_shell_command(
                  fmt::format("meshgrad run scenarios/{}.yaml", scenario.string())) == 0);
    }
  }
}

void check_commands(DocsFixture& fixture, const FencedBlock& block,
                    const FencedBlock* expected_output) {
  const bool expects_error =
      expected_output != nullptr && expected_output->text.starts_with("meshgrad: ");
  std::string actual;
  for (const std::string& command : split_commands(block.text)) {
    if (is_skipped(command)) continue;
    create_required_results(fixture, command);
    const int status =
        fixture.run_shell_command(command, expected_output != nullptr ? "" : kShortRunOverrides);
    CHECK_MESSAGE(status == (expects_error ? 2 : 0), command, fixture.stderr_text);
    actual += fixture.stdout_text + fixture.stderr_text;
  }
  if (expected_output != nullptr)
    CHECK_MESSAGE(find_missing_line(expected_output->text, actual) == "", actual);
}

void check_yaml(DocsFixture& fixture, const FencedBlock& block) {
  ConfigNode scenario = parse_node(
      "{topology: {kind: ring, nodes: 16}, problem: quadratic, stop: {iterations: 1000},"
      " algorithms: [{kind: gt_dsgd, step: 0.01}]}");
  const ConfigNode fragment = parse_yaml(block.text, block.location);
  if (fragment.find("update") != nullptr) {
    fixture.write_file("example-rule.yaml", block.text);
    scenario.set("algorithms",
                 parse_node("[{rule: example-rule.yaml, label: example, step: 0.01}]"));
  } else {
    for (const ConfigNode& entry : fragment.items()) scenario.set(entry.name(), entry);
  }
  fixture.write_file("example.yaml", to_yaml(scenario));
  // The default problem is cheap, and only a full-length run reaches an example's scheduled faults.
  fixture.check_scenario_runs("example.yaml",
                              fragment.find("problem") != nullptr ? kShortRunOverrides : "");
}

void check_is_compiled(const FencedBlock& block) {
  std::string compiled;
  for (const char* file : {"tests/docs/library_test.cpp", "tests/package/example/example.cpp",
                           "tests/package/example/CMakeLists.txt"}) {
    compiled += remove_whitespace(read_text_file(kSourceDirectory / file));
  }
  for (std::size_t start = 0; start < block.text.size();) {
    const std::size_t end = std::min(block.text.find("\n\n", start), block.text.size());
    const std::string paragraph = block.text.substr(start, end - start);
    CHECK_MESSAGE(compiled.contains(remove_whitespace(paragraph)), "no test compiles: ", paragraph);
    start = end + 2;
  }
}

/// Returns the file name under which the prose says to save `block`, or "".
std::string find_saved_file_name(const FencedBlock& block) {
  const std::size_t save_position = block.preceding_text.rfind("ave ");
  if (save_position == std::string::npos || !block.preceding_text.ends_with("`:")) return "";
  const std::vector<std::string> names =
      extract_delimited(block.preceding_text.substr(save_position), " as `", '`');
  return names.empty() ? "" : names.back();
}

void check_page(const ManualPage& page) {
  DocsFixture fixture;
  for (auto block = page.blocks.begin(); block != page.blocks.end(); ++block) {
    INFO(block->location);
    const std::string name = find_saved_file_name(*block);
    if (!name.empty()) fixture.write_file(name, block->text);
    if (block->language == "sh") {
      const FencedBlock& commands = *block;
      const bool has_output = block + 1 != page.blocks.end() && block[1].language.empty();
      check_commands(fixture, commands, has_output ? &*++block : nullptr);
    } else if (block->language == "yaml") {
      check_yaml(fixture, *block);
    } else if (block->language == "cpp" || block->language == "cmake") {
      check_is_compiled(*block);
    } else if (block->language == "python") {
      CHECK_MESSAGE(page.path == "docs/library.md", "tests/package/check runs only that page's");
    } else if (block->language != "text" && block->language != "mermaid") {
      CHECK_MESSAGE(!name.empty(), "nothing runs, prints or reads this block");
    }
  }
}

/// A command without arguments, or with a placeholder such as FILE, is checked against --help only.
void check_inline_command(DocsFixture& fixture, const std::string& command) {
  std::string_view arguments = command;
  consume_token(arguments);
  const std::string_view name = consume_token(arguments);
  const bool has_placeholder =
      std::ranges::any_of(arguments, [](char c) { return c >= 'A' && c <= 'Z'; });
  if (!arguments.empty() && !has_placeholder) {
    CHECK_MESSAGE(fixture.run_shell_command(command) == 0, fixture.stderr_text);
    return;
  }
  REQUIRE_MESSAGE(fixture.run_meshgrad(fmt::format("{} --help", name)) == 0, fixture.stderr_text);
  // An unknown command must not pass because the program's own help was printed.
  if (!name.starts_with('-'))
    CHECK(fixture.stdout_text.contains(fmt::format("meshgrad {} [OPTIONS]", name)));
  for (auto token = consume_token(arguments, " []"); !token.empty();
       token = consume_token(arguments, " []")) {
    if (token.starts_with("--")) CHECK(fixture.stdout_text.contains(token));
  }
}

}  // namespace

TEST_SUITE_BEGIN("docs");

TEST_CASE("the code blocks of each page run in order") {
  for (const ManualPage& page : read_manual()) check_page(page);
}

TEST_CASE("the inline commands in the prose succeed") {
  std::map<std::string, std::string> pages_by_command;
  for (const ManualPage& page : read_manual()) {
    for (const std::string& span : extract_code_spans(page.prose)) {
      if (span.starts_with("meshgrad ") || span.starts_with("build/meshgrad ")) {
        pages_by_command.emplace(span, page.path.string());
      }
    }
  }
  REQUIRE(pages_by_command.count("meshgrad run") == 1);
  DocsFixture fixture;
  for (const auto& command_page : pages_by_command) {
    INFO(command_page.second, ": ", command_page.first);
    check_inline_command(fixture, command_page.first);
  }
}

TEST_CASE("expected output lines must match in order, with ... as a wildcard") {
  const std::string actual = "a  1\nb 22 x\nc 3\n";
  CHECK(find_missing_line("a 1\n...\nc 3\n", actual) == "");
  CHECK(find_missing_line("b ... x\n", actual) == "");
  CHECK(find_missing_line("b 22\n", actual) == "b 22");
  CHECK(find_missing_line("b ... y\n", actual) == "b ... y");
  CHECK(find_missing_line("c 3\na 1\n", actual) == "a 1");
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
