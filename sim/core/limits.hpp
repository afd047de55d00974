// Upper limits on input sizes, documented in docs/scenarios.md.
#pragma once

#include <cstdint>

namespace meshgrad::limits {

inline constexpr int kMaxAgents = 10'000'000;
inline constexpr int kMaxLinks = 100'000'000;
inline constexpr int kMaxDimension = 100'000'000;
/// Elements in one array: agents x dimension, or the stored entries of a dataset.
inline constexpr std::int64_t kMaxElements = 1'000'000'000;
inline constexpr std::int64_t kMaxIterations = 1'000'000'000'000;
inline constexpr int kMaxTrials = 1'000'000;
inline constexpr int kMaxSweepPoints = 100'000;
inline constexpr std::int64_t kMaxRuns = 100'000'000;
/// Nesting depth of YAML collections, formulas and `if` blocks.
inline constexpr int kMaxNestingDepth = 100;
/// Nodes that alias expansion may add to a YAML document.
inline constexpr std::int64_t kMaxAliasedNodes = 1'000'000;
/// Control-flow paths of a rule; each is compiled separately.
inline constexpr int kMaxRulePaths = 256;
inline constexpr int kMaxRoundsPerMix = 1'000;
/// A message is permanently lost after this many consecutive failed attempts.
inline constexpr int kMaxAttempts = 100'000;

}  // namespace meshgrad::limits
