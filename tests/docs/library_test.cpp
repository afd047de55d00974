// The C++ examples of docs/library.md, verbatim. examples_test.cpp checks that they match.
#include <iostream>
#include <sstream>

#include "sim/api/meshgrad.hpp"
#include "tests/support/helpers.hpp"

namespace mg = meshgrad::api;

namespace meshgrad::testing {
namespace {

/// Changes the working directory and redirects std::cout to `output`; the destructor restores both.
class ScopedOutputCapture {
 public:
  explicit ScopedOutputCapture(const std::string& directory) {
    std::filesystem::current_path(directory);
  }
  ScopedOutputCapture(const ScopedOutputCapture&) = delete;
  ScopedOutputCapture& operator=(const ScopedOutputCapture&) = delete;
  ~ScopedOutputCapture() {
    std::cout.rdbuf(original_buffer_);
    std::error_code ignored;
    std::filesystem::current_path(original_directory_, ignored);
  }

  std::ostringstream output;

 private:
  std::filesystem::path original_directory_ = std::filesystem::current_path();
  std::streambuf* original_buffer_ = std::cout.rdbuf(output.rdbuf());
};

/// Returns the output and results of the page's first example. `directory` must contain mine.yaml.
std::pair<std::string, std::vector<mg::Result>> run_first_example(const std::string& directory) {
  const ScopedOutputCapture capture(directory);

  auto simulation = mg::Simulation::from_file("mine.yaml");
  simulation.set("network.loss=5%");
  const std::vector<mg::Result> results = simulation.run([](const mg::Row& row) {
    std::cout << row.algorithm << ' ' << row.columns.at("time") << ' ' << row.columns.at("msd")
              << '\n';
  });

  return {capture.output.str(), results};
}

}  // namespace

TEST_SUITE_BEGIN("docs");

TEST_CASE("the first example of docs/library.md prints rows and returns results") {
  const TemporaryDirectory directory;
  directory.write_file(
      "mine.yaml",
      "{topology: {kind: ring, nodes: 3}, problem: {kind: quadratic, centers: [1, 2, 3]},"
      " algorithms: [{kind: gt_dsgd, step: 0.1}], stop: {iterations: 100}}");
  const auto [output, results] = run_first_example(directory.get_path(""));
  CHECK(output.starts_with("gt_dsgd 0 4\n"));  // initial MSD: x0 = 0 and x* = 2
  REQUIRE(results.size() == 1);
  CHECK(results[0].last.columns.at("dropped") > 0);
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
