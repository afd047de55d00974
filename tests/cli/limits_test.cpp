// A study that exceeds the memory limit must be rejected with its estimated size before it is
// built. Building it under these limits would fail with a different message.
#include "sim/core/sanitizer.hpp"
#include "tests/cli/cli_fixture.hpp"

namespace meshgrad::testing {
namespace {

class MemoryLimitedFixture : public CliFixture {
 public:
  MemoryLimitedFixture() {
    write_file("s.yaml",
               "topology: {kind: ring, nodes: 16}\nproblem: quadratic\n"
               "algorithms: [{kind: gt_dsgd, step: 0.1}]\nstop: {iterations: 1}\n");
  }

  /// Runs s.yaml with the address space limited to 512 MB.
  int run_limited(const std::string& arguments) {
    return run_script("ulimit -v 500000 && $meshgrad run s.yaml --out out " + arguments);
  }

  void check_out_of_memory(const std::string& arguments,
                           std::initializer_list<std::string_view> values = {}) {
    CAPTURE(arguments);
    CHECK(run_limited(arguments) == 2);
    CHECK(!has_file("out"));
    check_printed_error(errc::out_of_memory, values);
  }
};

}  // namespace

TEST_SUITE_BEGIN("cli");

TEST_CASE("a run that exceeds the memory limit is rejected early" * doctest::skip(kIsSanitized)) {
  MemoryLimitedFixture cli;
  cli.check_out_of_memory("--set topology.nodes=1e7", {"10000000", "ulimit -v", "512 MB"});
  cli.check_out_of_memory("--set problem.dimension=1e7", {"10000000", " GB"});
  cli.check_out_of_memory("--set topology.kind=complete --set topology.nodes=9000", {" GB"});
  cli.check_out_of_memory("--set topology.nodes=1e6 --set engine=events", {" GB"});
  cli.check_out_of_memory("--set 'sweep.topology.nodes=[4, 1e7]'", {"topology.nodes = 1e7"});
  cli.check_out_of_memory("--set 'problem={kind: logistic, samples: 1e6}'", {" GB"});
  // Stale recovery stores the last received vector for every link.
  cli.check_out_of_memory(
      "--set 'topology={kind: complete, nodes: 100}' --set problem.dimension=1e4 "
      "--set 'network={loss: 1%, timeout: 1s, recovery: stale}'",
      {"algorithms.0", " GB"});
  cli.write_file("g.mtx", "%%MatrixMarket matrix coordinate pattern general\n9000 9000 8e7\n");
  cli.check_out_of_memory("--set 'topology={kind: file, path: g.mtx}'", {"g.mtx", " GB"});
  std::filesystem::resize_file(cli.write_file("d.csv", ""), 1'000'000'000);
  cli.check_out_of_memory("--set 'problem={kind: logistic, data: d.csv}'", {"d.csv", " 1 GB"});
}

TEST_CASE("the memory limit bounds the number of concurrent runs" * doctest::skip(kIsSanitized)) {
  MemoryLimitedFixture cli;
  const std::string large = "--set problem.dimension=3e5 --set trials=2";
  cli.check_out_of_memory(large + " --threads 2", {"2 threads", "--threads 1"});
  CHECK_MESSAGE(cli.run_limited(large) == 0, cli.stderr_text);
  CHECK(cli.read_table("out/summary.csv").size() == 2);
}

TEST_CASE("a study with too many runs is rejected with its run count") {
  CliFixture cli;
  cli.check_input_error(
      "run scenarios/quickstart.yaml --set trials=2000 "
      "--set 'algorithms=[{kind: dsgd, step: 1}]' "
      "--set 'sweep={seed: {from: 1, to: 1e5, step: 1}}'",
      errc::limit_exceeded, {"200000000"});
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
