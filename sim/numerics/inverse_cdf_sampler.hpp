#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "sim/core/random.hpp"

namespace meshgrad {

/// Samples a smooth distribution with a piecewise-cubic approximation of its inverse CDF.
///
/// Each tail has 32 segments per power of two of probability, so the segment index is the leading
/// bits of a double and the tails are as accurate as the center. A draw consumes 64 random bits,
/// is branch-free, and is bit-identical on all CPUs.
class InverseCdfSampler {
 public:
  /// Returns x with P(X < x) = `tail`, or P(X > x) = `tail` if `is_upper`. `tail` is at most 1/2.
  using QuantileFunction = std::function<double(double tail, bool is_upper)>;

  explicit InverseCdfSampler(const QuantileFunction& quantile);

  double operator()(std::uint64_t bits) const {
    const SegmentPosition position = find_segment(bits);
    return evaluate_cubic(segments_[position.segment], position.offset);
  }
  /// Vectorized sampling; truncates each sample to an integer.
  void draw_truncated(CounterRng rng, CounterSequence counters, std::span<std::int64_t> out) const;
  /// out += factor * samples.
  void add_scaled(CounterRng rng, CounterSequence counters, double factor,
                  std::span<double> out) const;

 private:
  struct alignas(32) Cubic {
    double c0;
    double c1;
    double c2;
    double c3;
  };
  struct SegmentPosition {
    std::uint64_t segment;
    double offset;
  };

  static constexpr int kOctaveCount = 52;
  static constexpr int kSegmentBits = 5;
  static constexpr int kOffsetBits = 52 - kSegmentBits;
  static constexpr std::uint64_t kOffsetMask = (std::uint64_t{1} << kOffsetBits) - 1;
  static constexpr std::uint64_t kFirstSegment = std::bit_cast<std::uint64_t>(1.0) >> kOffsetBits;

  /// Exact below 2^52. x86 has no vector instruction for this conversion before AVX-512.
  static double to_double(std::uint64_t value) {
    return std::bit_cast<double>(value | std::bit_cast<std::uint64_t>(0x1p52)) - 0x1p52;
  }
  static SegmentPosition find_segment(std::uint64_t bits) {
    const auto pattern = std::bit_cast<std::uint64_t>(to_double((bits >> (64 - kOctaveCount)) | 1));
    return {2 * ((pattern >> kOffsetBits) - kFirstSegment) + (bits & 1),
            to_double(pattern & kOffsetMask)};
  }
  static double evaluate_cubic(const Cubic& c, double t) {
    return c.c0 + t * (c.c1 + t * (c.c2 + t * c.c3));
  }
  template <class Callback>
  void for_each_sample(CounterRng rng, CounterSequence counters, std::size_t count,
                       const Callback& on_sample) const;

  std::vector<Cubic> segments_;  ///< lower-tail and upper-tail segments, interleaved
};

double compute_normal_quantile(double tail, bool is_upper);
const InverseCdfSampler& get_normal_sampler();

}  // namespace meshgrad
