// Runs the tests. With MESHGRAD_TEST_SIMD_RANK=N, the kernels use this CPU's N-th best Highway
// target, from 0, so that one machine also tests the code that older CPUs run.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <hwy/targets.h>

#include <cstdlib>
#include <string>
#include <string_view>

#include "sim/numerics/simd.hpp"

int main(int argc, char** argv) {
  constexpr int kExitSkipped = 77;
  if (const char* rank_text = std::getenv("MESHGRAD_TEST_SIMD_RANK")) {
    const auto targets = hwy::SupportedAndGeneratedTargets();
    const std::size_t rank = std::stoul(rank_text);
    if (rank >= targets.size()) return kExitSkipped;
    hwy::DisableTargets(targets[rank] - 1);  // better targets have lower bits
    const std::string_view actual = meshgrad::simd::get_target_name();
    fmt::print("Highway target: {}\n", actual);
    if (actual != hwy::TargetName(targets[rank])) return EXIT_FAILURE;
  }
  return doctest::Context(argc, argv).run();
}
