// Fixture for end-to-end tests of the meshgrad executable.
#pragma once

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>
#include <map>

#include "sim/io/text_file.hpp"
#include "tests/support/helpers.hpp"

namespace meshgrad::testing {

using CsvRecord = std::map<std::string, std::string>;

/// A temporary working directory in which `scenarios` is a symlink to the shipped scenarios.
class CliFixture : public TemporaryDirectory {
 public:
  CliFixture() {
    std::filesystem::create_directory_symlink(MESHGRAD_SOURCE_DIR "/scenarios",
                                              get_path("scenarios"));
  }

  /// Returns the exit status.
  int run_meshgrad(const std::string& arguments) { return run_script("$meshgrad " + arguments); }

  /// Checks that the program exits with status 2, and prints `code` and each of `values`.
  void check_input_error(const std::string& arguments, ErrorCode code,
                         std::initializer_list<std::string_view> values = {}) {
    INFO(arguments);
    CHECK(run_meshgrad(arguments) == 2);
    check_printed_error(code, values);
  }

  /// Checks the error that the last command printed.
  void check_printed_error(ErrorCode code,
                           std::initializer_list<std::string_view> values = {}) const {
    INFO(stderr_text);
    CHECK(stderr_text.contains(fmt::format("[{}]", code.name)));
    for (const std::string_view value : values)
      CHECK_MESSAGE(stderr_text.contains(value), std::string(value));
  }

  /// Runs shell `commands`, in which `$meshgrad` is the executable. Returns the exit status.
  int run_script(const std::string& commands) {
    const std::string command = fmt::format(
        "cd '{}' && ln -sf '{}' meshgrad && meshgrad=$PWD/meshgrad && ({}) >stdout.txt "
        "2>stderr.txt",
        get_path(""), MESHGRAD_PROGRAM, commands);
    const int status = std::system(command.c_str());
    stdout_text = read_file("stdout.txt");
    stderr_text = read_file("stderr.txt");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  std::string read_file(const std::string& name) const { return read_text_file(get_path(name)); }
  bool has_file(const std::string& name) const { return std::filesystem::exists(get_path(name)); }

  std::vector<CsvRecord> read_table(const std::string& name) const {
    const std::string text = read_file(name);
    std::vector<std::string> header;
    std::vector<CsvRecord> records;
    for (LineReader lines(text); lines.advance();) {
      std::vector<std::string> fields(1);
      bool is_quoted = false;
      for (const char character : lines.line()) {
        if (character == '"') {
          is_quoted = !is_quoted;
        } else if (character == ',' && !is_quoted) {
          fields.emplace_back();
        } else {
          fields.back() += character;
        }
      }
      if (header.empty()) {
        header = fields;
        continue;
      }
      REQUIRE(fields.size() == header.size());
      records.emplace_back();
      for (std::size_t c = 0; c < fields.size(); ++c) records.back()[header[c]] = fields[c];
    }
    return records;
  }

  std::string stdout_text;
  std::string stderr_text;
};

inline double get_number(const CsvRecord& record, const std::string& column) {
  return std::stod(record.at(column));
}

}  // namespace meshgrad::testing
