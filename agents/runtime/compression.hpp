#pragma once

#include <span>
#include <vector>

#include "sim/config/config_schema.hpp"
#include "sim/core/random.hpp"

namespace meshgrad {

inline constexpr double kBytesPerScalar = 8;

/// The compression operator behind `compress(v)` in a rule.
struct Compression {
  /// In the order of the variants of `get_compression_schema()`.
  enum class Kind { none, float32, top_k, random_k, quantization };

  /// Writes the decoded value of `v` to `out`. The caller reuses `scratch` between calls.
  void apply(std::span<const double> v, CounterRng rng, std::vector<int>& scratch,
             std::span<double> out) const;
  /// Size of the encoding, including indices and scale, rounded up to an integer.
  double count_encoded_bytes(int dimension) const;
  bool is_lossless() const { return kind == Kind::none; }

  Kind kind = Kind::none;
  int retained_count = 0;  ///< top_k and random_k; if 0, `retained_fraction` applies
  double retained_fraction = 0;
  int bits = 0;              ///< quantization: per element, including the sign
  bool is_unbiased = false;  ///< quantization
};

const SectionSchema& get_compression_schema();
Compression parse_compression(const ConfigNode& section);

}  // namespace meshgrad
