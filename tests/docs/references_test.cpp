// Checks that the pages, headings, files and keys that the manual refers to exist.
#include <set>

#include "tests/docs/manual_pages.hpp"

namespace meshgrad::testing {
namespace {

/// Returns the anchors that GitHub generates from the headings of `page`.
std::set<std::string> collect_anchors(const ManualPage& page) {
  std::set<std::string> anchors;
  for (LineReader lines(page.prose); lines.advance();) {
    if (!lines.line().starts_with('#')) continue;
    std::string anchor;
    for (const unsigned char character : lines.line().substr(lines.line().find(' ') + 1)) {
      if (character == ' ') {
        anchor += '-';
      } else if (std::isalnum(character) != 0 || character == '-' || character == '_' ||
                 character > 127) {
        anchor += static_cast<char>(std::tolower(character));
      }
    }
    anchors.insert(anchor);
  }
  return anchors;
}

bool starts_with_any(const std::string& text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](std::string_view prefix) { return text.starts_with(prefix); });
}

}  // namespace

TEST_SUITE_BEGIN("docs");

TEST_CASE("relative links resolve to an existing file and anchor") {
  for (const ManualPage& page : read_manual()) {
    for (const std::string& link : extract_delimited(page.prose, "](", ')')) {
      if (link.contains("://")) continue;
      INFO(page.path.string(), ": ", link);
      const std::size_t hash_position = link.find('#');
      const auto target =
          hash_position == 0 ? page.path : page.path.parent_path() / link.substr(0, hash_position);
      const bool exists = std::filesystem::exists(kSourceDirectory / target);
      CHECK(exists);
      if (exists && hash_position != std::string::npos) {
        CHECK(collect_anchors(read_page(target)).count(link.substr(hash_position + 1)) == 1);
      }
    }
  }
}

TEST_CASE("the README links to every page") {
  const ManualPage readme = read_page("README.md");
  for (const auto& page : list_source_files("docs", ".md")) {
    CHECK_MESSAGE(readme.prose.contains(fmt::format("]({})", page.string())), page.string());
  }
}

TEST_CASE("the source files and the dotted keys in the prose exist") {
  CliFixture cli;
  std::set<std::string> keys;
  for (const ManualPage& page : read_manual()) {
    for (std::string span : extract_code_spans(page.prose)) {
      INFO(page.path.string(), ": ", span);
      if (span.starts_with("--set ")) span.erase(0, span.find_first_not_of("' ", 5));
      const std::string token = span.substr(0, span.find_first_of(" :="));
      if (token.contains("*")) continue;
      if (starts_with_any(token,
                          {"agents/", "docs/", "scenarios/", "sim/", "tests/", "topologies/"})) {
        CHECK(std::filesystem::exists(kSourceDirectory / token));
      } else if (starts_with_any(token,
                                 {"topology.", "network.", "problem.", "stop.", "log.", "tune."}) &&
                 keys.insert(token).second) {
        CHECK(cli.run_meshgrad("list " + token) == 0);
      }
    }
  }
  CHECK(keys.count("network.compute") == 1);
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
