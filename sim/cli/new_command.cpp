#include <fmt/format.h>

#include "sim/cli/commands.hpp"
#include "sim/core/error.hpp"
#include "sim/io/output_file.hpp"

namespace meshgrad {
namespace {

constexpr std::string_view kScenarioTemplate =
    R"(# A meshgrad scenario. `meshgrad run` runs it, and `meshgrad inspect` describes it without running.
# `meshgrad list` shows every kind and key; `meshgrad schema` lets an editor complete them.

seed: 1                       # determines the graph, the problem and all random draws
trials: 5                     # trials differ in gradient noise and network randomness

topology:                     # the communication graph
  kind: ring                  # or grid, exponential, geometric, file, ...
  nodes: 8

network:                      # default: no delay and no loss
  latency: 10ms               # or {kind: lognormal, median: 10ms, sigma: 0.5}
  bandwidth: 10Mbit/s         # per link
  loss: 2%
  recovery: retransmit        # or running_sum, own, stale, zero
  compute: 1ms                # per gradient

problem:                      # each agent's cost
  kind: quadratic             # or logistic, with `data: FILE`, ...
  dimension: 10
  heterogeneity: 1            # how much the local costs differ
  noise: 0.05                 # standard deviation per gradient entry

algorithms:
  - kind: gt_dsgd
    step: 0.02                # a number, `tune`, or a formula such as 1/(k+30)
  - kind: dsgd
    step: 0.02
  # A custom rule:
  # - label: momentum
  #   step: 0.02
  #   state: {m: 0}
  #   update: |
  #     m = 0.9 * m + 0.1 * grad(x)
  #     x = mix(x - step * m)

stop:                         # the first condition that is met ends a run
  iterations: 1000
  # target: {metric: msd, below: 1e-3}

# To repeat the study for several values of a key:
# sweep:
#   network.loss: [0, 2%, 10%]
)";

}  // namespace

void execute_new_command(const NewOptions& options) {
  namespace fs = std::filesystem;
  const fs::path& file = options.file;
  const std::string name = file.string();
  if (fs::is_directory(file) || (file.extension() != ".yaml" && file.extension() != ".yml")) {
    throw InputError(errc::invalid_value, {},
                     "found {}; expected a file name with the extension .yaml, such as mine.yaml.",
                     quote_text(name));
  }
  if (!options.force && fs::exists(fs::symlink_status(file))) {
    throw InputError(errc::file_exists, {},
                     "{} already exists. Choose another file, or add --force to overwrite it.",
                     name);
  }
  if (file.has_parent_path()) fs::create_directories(file.parent_path());
  OutputFile output(file);
  output.write(kScenarioTemplate);
  output.flush();
  fmt::print("Wrote {}. Edit it, then pass it to `meshgrad run`.\n", name);
}

}  // namespace meshgrad
