#include "agents/runtime/compression.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

namespace meshgrad {
namespace {

double round_up_to_bytes(double bits) { return std::ceil(bits / 8); }

int count_retained(const Compression& options, int dimension) {
  const int count = options.retained_count > 0
                        ? options.retained_count
                        : static_cast<int>(std::lround(options.retained_fraction * dimension));
  return std::clamp(count, 1, dimension);
}

/// Moves the indices of the k largest magnitudes to the front of `indices`.
void select_largest(std::span<const double> v, int k, std::span<int> indices) {
  // Bit patterns order all magnitudes, including NaN. The index breaks ties deterministically.
  const auto get_magnitude = [v](int i) { return std::bit_cast<std::uint64_t>(std::abs(v[i])); };
  const auto get_sort_key = [&](int i) { return std::pair(get_magnitude(i), -i); };

  // Comparisons mispredict, so an exponent histogram first narrows the selection to one binade.
  constexpr int kBinadeCount = 2048;
  if (v.size() >= kBinadeCount / 8) {
    const auto get_binade = [&](int i) { return static_cast<int>(get_magnitude(i) >> 52); };
    std::array<int, kBinadeCount> counts{};
    for (const int i : indices) ++counts[get_binade(i)];
    int cutoff = kBinadeCount - 1;
    for (; counts[cutoff] < k; --cutoff) k -= counts[cutoff];
    const auto collect_indices = [&](const auto& predicate) {
      std::size_t match_count = 0;
      for (int i = 0; i < std::ssize(v) && match_count < indices.size(); ++i) {
        indices[match_count] = i;
        match_count += predicate(get_binade(i)) ? 1 : 0;
      }
      return match_count;
    };
    indices = indices.subspan(collect_indices([cutoff](int binade) { return binade > cutoff; }));
    indices = indices.first(collect_indices([cutoff](int binade) { return binade == cutoff; }));
  }
  std::nth_element(indices.begin(), indices.begin() + k - 1, indices.end(),
                   [&](int a, int b) { return get_sort_key(a) > get_sort_key(b); });
}

/// Retains k elements unchanged and sets the others to zero.
void sparsify(const Compression& options, std::span<const double> v, CounterRng rng,
              std::vector<int>& indices, std::span<double> out) {
  const auto size = static_cast<int>(v.size());
  const int k = count_retained(options, size);
  indices.resize(size);
  std::iota(indices.begin(), indices.end(), 0);
  if (options.kind == Compression::Kind::top_k) {
    select_largest(v, k, indices);
  } else {
    for (int j = 0; j < k; ++j) std::swap(indices[j], indices[j + rng.draw_int(j, size - j)]);
  }
  std::ranges::fill(out, 0.0);
  for (int j = 0; j < k; ++j) out[indices[j]] = v[indices[j]];
}

/// QSGD (Alistarh et al. 2017), scaled by 1/τ so that it is contractive in expectation, as CHOCO
/// and BEER require (Koloskova, Stich and Jaggi 2019, section 3.5).
void quantize(const Compression& options, std::span<const double> v, CounterRng rng,
              std::span<double> out) {
  const double level_count = std::ldexp(1.0, options.bits - 1) - 1;  // one bit is the sign
  const auto p = static_cast<double>(v.size());
  const double tau = options.is_unbiased ? 1
                                         : 1 + std::min(p / (level_count * level_count),
                                                        std::sqrt(p) / level_count);
  const double norm = std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 0.0));
  for (std::size_t d = 0; d < v.size(); ++d) {
    const double level =
        norm == 0 ? 0 : std::floor(level_count * (std::abs(v[d]) / norm) + rng.draw_uniform(d));
    out[d] = std::copysign(norm * level / (level_count * tau), v[d]);
  }
}

}  // namespace

void Compression::apply(std::span<const double> v, CounterRng rng, std::vector<int>& scratch,
                        std::span<double> out) const {
  switch (kind) {
    case Kind::none:
      std::ranges::copy(v, out.begin());
      return;
    case Kind::float32:
      std::ranges::transform(v, out.begin(), [](double x) { return static_cast<float>(x); });
      return;
    case Kind::top_k:
    case Kind::random_k:
      return sparsify(*this, v, rng, scratch, out);
    case Kind::quantization:
      return quantize(*this, v, rng, out);
  }
}

double Compression::count_encoded_bytes(int dimension) const {
  switch (kind) {
    case Kind::none:
      return kBytesPerScalar * dimension;
    case Kind::float32:
      return 4.0 * dimension;
    case Kind::top_k:
    case Kind::random_k: {
      // Positions are encoded as bit-packed indices or as a bitmap, whichever is smaller.
      const double k = count_retained(*this, dimension);
      const double index_bits = k * std::bit_width(static_cast<unsigned>(dimension - 1));
      return k * kBytesPerScalar +
             (k == dimension ? 0 : round_up_to_bytes(std::min<double>(index_bits, dimension)));
    }
    case Kind::quantization:
      return kBytesPerScalar + round_up_to_bytes(static_cast<double>(bits) * dimension);
  }
  std::unreachable();
}

const SectionSchema& get_compression_schema() {
  static const std::vector sparsity_keys{
      ParameterSchema("k", ParameterType::count, "the number of retained elements")
          .with_range(1, std::numeric_limits<int>::max()),
      ParameterSchema("share", ParameterType::probability, "the retained fraction, instead of k")
          .positive()};
  static const SectionSchema schema{
      .variants = {
          {"none", "no compression, 8 bytes per element"},
          {"float32", "single precision, 4 bytes per element"},
          {"top_k", "the elements of largest magnitude, with their indices", sparsity_keys},
          {"random_k", "random elements, not rescaled, with their indices", sparsity_keys},
          {"quantization",
           "QSGD: the norm, and each element stochastically rounded to a few levels",
           {ParameterSchema("bits", ParameterType::count, "per element, including the sign")
                .with_range(2, 32)
                .required(),
            ParameterSchema("unbiased", ParameterType::boolean,
                            "omit the scaling that CHOCO-SGD and BEER require")
                .with_default("false")}}}};
  return schema;
}

Compression parse_compression(const ConfigNode& section) {
  using Kind = Compression::Kind;
  const auto& variants = get_compression_schema().variants;
  const auto kind = static_cast<Kind>(
      std::ranges::find(variants, section["kind"].as_string(), &VariantSchema::name) -
      variants.begin());
  if ((kind == Kind::top_k || kind == Kind::random_k) &&
      section.contains("k") == section.contains("share")) {
    throw InputError(
        section.contains("k") ? errc::conflicting_keys : errc::missing_key, section.location(),
        "expected exactly one of '{}' (an element count) and '{}' (a fraction, such as 10%).", "k",
        "share");
  }
  return {kind, section.get_optional("k", &ConfigNode::as_int).value_or(0),
          section.get_optional("share", &ConfigNode::as_probability).value_or(0),
          section.get_optional("bits", &ConfigNode::as_int).value_or(0),
          section.get_optional("unbiased", &ConfigNode::as_bool).value_or(false)};
}

}  // namespace meshgrad
