// Parses the pages of the manual into prose and fenced code blocks.
#pragma once

#include <algorithm>

#include "tests/cli/cli_fixture.hpp"

namespace meshgrad::testing {

inline const std::filesystem::path kSourceDirectory = MESHGRAD_SOURCE_DIR;

struct FencedBlock {
  std::string location;        ///< "page:line"
  std::string language;        ///< empty for the output of a command
  std::string preceding_text;  ///< the prose since the previous block, joined into one line
  std::string text{};
};

struct ManualPage {
  std::filesystem::path path;  ///< relative to kSourceDirectory
  std::string prose{};
  std::vector<FencedBlock> blocks{};
};

/// Returns the sorted source-relative paths of all files with `extension` below `directory`.
inline std::vector<std::filesystem::path> list_source_files(const std::string& directory,
                                                            std::string_view extension) {
  std::vector<std::filesystem::path> paths;
  for (const auto& file :
       std::filesystem::recursive_directory_iterator(kSourceDirectory / directory)) {
    if (file.path().extension() == extension) {
      paths.push_back(file.path().lexically_relative(kSourceDirectory));
    }
  }
  REQUIRE(!paths.empty());
  std::ranges::sort(paths);
  return paths;
}

inline ManualPage read_page(const std::filesystem::path& path) {
  ManualPage page{path};
  const std::string text = read_text_file(kSourceDirectory / path);
  std::string preceding_text;
  bool is_fenced = false;
  for (LineReader lines(text); lines.advance();) {
    const std::string line(lines.line());
    if (const std::size_t indent = line.find_first_not_of(' ');
        indent != std::string::npos && line.compare(indent, 3, "```") == 0) {
      is_fenced = !is_fenced;
      if (!is_fenced) continue;
      page.blocks.push_back({fmt::format("{}:{}", path.string(), lines.line_number()),
                             line.substr(indent + 3), std::exchange(preceding_text, "")});
    } else if (is_fenced) {
      page.blocks.back().text += line + '\n';
    } else {
      page.prose += line + '\n';
      if (!line.empty()) preceding_text += ' ' + line;
    }
  }
  REQUIRE_MESSAGE(!is_fenced, path.string(), " ends inside a block");
  return page;
}

inline std::vector<ManualPage> read_manual() {
  std::vector<ManualPage> pages{read_page("README.md"), read_page("CHANGELOG.md")};
  for (const auto& path : list_source_files("docs", ".md")) pages.push_back(read_page(path));
  return pages;
}

/// Returns each substring between `open` and the next `close`, with newlines replaced by spaces.
inline std::vector<std::string> extract_delimited(const std::string& text, std::string_view open,
                                                  char close) {
  std::vector<std::string> substrings;
  for (std::size_t position = text.find(open); position != std::string::npos;
       position = text.find(open, position + 1)) {
    const std::size_t start = position + open.size();
    position = text.find(close, start);
    REQUIRE_MESSAGE(position != std::string::npos, "never closed: ", text.substr(start, 40));
    substrings.push_back(text.substr(start, position - start));
    std::replace(substrings.back().begin(), substrings.back().end(), '\n', ' ');
  }
  return substrings;
}

inline std::vector<std::string> extract_code_spans(const std::string& prose) {
  return extract_delimited(prose, "`", '`');
}

}  // namespace meshgrad::testing
