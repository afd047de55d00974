#include "sim/numerics/inverse_cdf_sampler.hpp"

#include <algorithm>
#include <array>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>

#include "sim/numerics/target_dispatch.hpp"

namespace meshgrad {

InverseCdfSampler::InverseCdfSampler(const QuantileFunction& quantile) {
  constexpr int kSegmentsPerOctave = 1 << kSegmentBits;
  constexpr double kOffsetScale = 1.0 / static_cast<double>(kOffsetMask + 1);
  for (int segment = 0; segment < kOctaveCount * kSegmentsPerOctave; ++segment) {
    const double width =
        std::ldexp(1.0, segment / kSegmentsPerOctave - kSegmentBits - kOctaveCount - 1);
    const double start = width * (kSegmentsPerOctave + segment % kSegmentsPerOctave);
    for (const bool is_upper : {false, true}) {
      // Cubic interpolation at the segment's Chebyshev-Lobatto points 0, 1/4, 3/4 and 1.
      const double first = quantile(start, is_upper);
      const double a = quantile(start + 0.25 * width, is_upper) - first;
      const double b = quantile(start + 0.75 * width, is_upper) - first;
      const double c = quantile(start + width, is_upper) - first;
      segments_.push_back(
          {first, (24 * a - 8 * b + 3 * c) / 3 * kOffsetScale,
           (-56 * a + 40 * b - 16 * c) / 3 * kOffsetScale * kOffsetScale,
           (32 * a - 32 * b + 16 * c) / 3 * kOffsetScale * kOffsetScale * kOffsetScale});
    }
  }
}

template <class Callback>
void InverseCdfSampler::for_each_sample(CounterRng rng, CounterSequence counters, std::size_t count,
                                        const Callback& on_sample) const {
  constexpr std::size_t kMinBatchSize = 16;
  constexpr std::size_t kChunkSize = 64;
  if (count < kMinBatchSize) {
    for (std::size_t i = 0; i < count; ++i) on_sample(i, (*this)(rng.draw_bits(counters[i])));
    return;
  }
  // Separate short loops pipeline better than one long dependency chain. Copying each cubic to a
  // contiguous array is much faster than gathering its coefficients individually.
  simd::run_vectorized([=, table = segments_.data()] {
    alignas(64) std::array<std::uint64_t, kChunkSize> segments;
    alignas(64) std::array<double, kChunkSize> offsets;
    alignas(64) std::array<Cubic, kChunkSize> cubics;
    for (std::size_t first = 0; first < count; first += kChunkSize) {
      const std::size_t size = std::min(kChunkSize, count - first);
      for (std::size_t i = 0; i < size; ++i) segments[i] = rng.draw_bits(counters[first + i]);
      for (std::size_t i = 0; i < size; ++i) {
        const SegmentPosition position = find_segment(segments[i]);
        segments[i] = position.segment;
        offsets[i] = position.offset;
      }
#pragma GCC unroll 8
      for (std::size_t i = 0; i < size; ++i) cubics[i] = table[segments[i]];
      for (std::size_t i = 0; i < size; ++i) offsets[i] = evaluate_cubic(cubics[i], offsets[i]);
      for (std::size_t i = 0; i < size; ++i) on_sample(first + i, offsets[i]);
    }
  });
}

void InverseCdfSampler::draw_truncated(CounterRng rng, CounterSequence counters,
                                       std::span<std::int64_t> out) const {
  for_each_sample(rng, counters, out.size(), [out](std::size_t i, double value) {
    out[i] = static_cast<std::int64_t>(value);
  });
}

void InverseCdfSampler::add_scaled(CounterRng rng, CounterSequence counters, double factor,
                                   std::span<double> out) const {
  for_each_sample(rng, counters, out.size(),
                  [out, factor](std::size_t i, double value) { out[i] += factor * value; });
}

double compute_normal_quantile(double tail, bool is_upper) {
  using NoPromotionPolicy =
      boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const double z = std::numbers::sqrt2 * boost::math::erfc_inv(2 * tail, NoPromotionPolicy());
  return is_upper ? z : -z;
}

const InverseCdfSampler& get_normal_sampler() {
  static const InverseCdfSampler sampler(compute_normal_quantile);
  return sampler;
}

}  // namespace meshgrad
