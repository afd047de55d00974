// Counter-based random numbers: a draw is a pure function of its key and index, so it does not
// depend on event order, the scheduler or the calling thread.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <utility>

namespace meshgrad {

/// Identifies a substream. The values are hashed into keys: append new ones, or results change.
enum class RngStreamId : std::uint64_t {
  graph,
  problem,
  partition,
  metric_sample,
  solver,
  trial,
  noise,
  batch,
  coin,
  latency,
  loss,
  compression,
  compute,
  stragglers,
  faults,
  actor,
  redraw,
};

/// Random-access generator: SplitMix64 (Steele, Lea and Flood 2014) with a hashed seed. `fork`
/// derives an independent substream by hashing an id into the key.
class CounterRng {
 public:
  explicit constexpr CounterRng(std::uint64_t seed) : key_(mix_bits(seed + kForkGamma)) {}

  constexpr CounterRng fork(std::uint64_t id) const { return CounterRng(key_ + kForkGamma * id); }
  constexpr CounterRng fork(RngStreamId stream_id) const {
    return fork(std::to_underlying(stream_id));
  }

  constexpr std::uint64_t draw_bits(std::uint64_t index) const {
    return mix_bits(key_ + kGoldenGamma * index);
  }
  /// Uniform in [0, 1).
  constexpr double draw_uniform(std::uint64_t index) const {
    return static_cast<double>(static_cast<std::int64_t>(draw_bits(index) >> 11)) * 0x1p-53;
  }
  /// Uniform in [0, bound).
  constexpr int draw_int(std::uint64_t index, int bound) const {
    return static_cast<int>(draw_uniform(index) * bound);
  }

  /// Vectorizable form of draw_uniform(index) < p, where `bound` = compute_threshold(p).
  constexpr bool draw_bernoulli(std::uint64_t index, std::int64_t bound) const {
    return static_cast<std::int64_t>(draw_bits(index) >> 11) < bound;
  }
  static std::int64_t compute_threshold(double probability) {
    return static_cast<std::int64_t>(std::ceil(probability * 0x1p53));
  }

 private:
  static constexpr std::uint64_t kGoldenGamma = 0x9e3779b97f4a7c15;
  static constexpr std::uint64_t kForkGamma = 0xd1b54a32d192ed03;

  static constexpr std::uint64_t mix_bits(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  std::uint64_t key_;
};

/// Counters of a batch of draws: either consecutive from `first`, or an explicit list.
class CounterSequence {
 public:
  CounterSequence(std::int64_t first) : first_(first) {}                  // NOLINT(*-explicit-*)
  CounterSequence(std::span<const int> list) : counters_(list.data()) {}  // NOLINT(*-explicit-*)

  std::int64_t operator[](std::size_t i) const {
    return counters_ != nullptr ? counters_[i] : first_ + static_cast<std::int64_t>(i);
  }

 private:
  std::int64_t first_ = 0;
  const int* counters_ = nullptr;
};

/// Sequential adapter over a CounterRng, for setup code whose draws have no natural index.
class SequentialRng {
 public:
  explicit SequentialRng(CounterRng rng) : rng_(rng) {}

  std::uint64_t draw_bits() { return rng_.draw_bits(counter_++); }
  double draw_uniform() { return rng_.draw_uniform(counter_++); }
  int draw_int(int bound) { return rng_.draw_int(counter_++, bound); }

  /// Fisher-Yates shuffle. The result of std::shuffle differs between standard libraries.
  template <class T>
  void shuffle(std::span<T> items) {
    for (auto remaining = static_cast<int>(items.size()); remaining > 1; --remaining) {
      std::swap(items[remaining - 1], items[draw_int(remaining)]);
    }
  }

 private:
  CounterRng rng_;
  std::uint64_t counter_ = 0;
};

}  // namespace meshgrad
