#include "sim/numerics/simd.hpp"

#include <algorithm>
#include <array>

#include "sim/numerics/target_dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/numerics/simd.cpp"
#include <hwy/foreach_target.h>

#include "sim/numerics/simd_loop-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace meshgrad::HWY_NAMESPACE {
namespace {

/// Accumulates blocks of `kVectorCount` vectors in registers, advancing `index` while a block fits.
template <int kVectorCount, class Tag, class Source>
HWY_INLINE void sum_blocks(std::span<const double> weights, const Source& source, double offset,
                           std::span<double> out, std::size_t& index) {
  const Tag d;
  const std::size_t lanes = hn::Lanes(d);
  for (; index + kVectorCount * lanes <= out.size(); index += kVectorCount * lanes) {
    hn::Vec<Tag> sum[kVectorCount];  // NOLINT(*-c-arrays): std::array drops the vectors' attributes
    for (int v = 0; v < kVectorCount; ++v) sum[v] = hn::Set(d, offset);
    for (std::size_t j = 0; j < weights.size(); ++j) {
      const auto weight = hn::Set(d, weights[j]);
      const double* source_row = source(j) + index;
      for (int v = 0; v < kVectorCount; ++v) {
        sum[v] = hn::MulAdd(weight, hn::LoadU(d, source_row + v * lanes), sum[v]);
      }
    }
    for (int v = 0; v < kVectorCount; ++v) hn::StoreU(sum[v], d, out.data() + index + v * lanes);
  }
}

template <class Source>
HWY_INLINE void sum_sources(std::span<const double> weights, const Source& source, double offset,
                            std::span<double> out) {
  std::size_t index = 0;
  if (out.size() >= hn::Lanes(FullVectorTag())) {
    sum_blocks<8, FullVectorTag>(weights, source, offset, out, index);
    sum_blocks<4, FullVectorTag>(weights, source, offset, out, index);
    sum_blocks<2, FullVectorTag>(weights, source, offset, out, index);
    sum_blocks<1, FullVectorTag>(weights, source, offset, out, index);
  }
  if (out.size() > 1) {
    if constexpr (hn::MaxLanes(FullVectorTag()) > 4)
      sum_blocks<1, CappedVectorTag<4>>(weights, source, offset, out, index);
    if constexpr (hn::MaxLanes(FullVectorTag()) > 2)
      sum_blocks<1, CappedVectorTag<2>>(weights, source, offset, out, index);
  }
  sum_blocks<1, ScalarTag>(weights, source, offset, out, index);
}

template <class Input>
HWY_INLINE void multiply_rows(std::span<const int> row_offsets, const double* values,
                              const Input& input, std::size_t width, double* out) {
  // Slice long rows so that each input slice stays in cache while it is reused.
  constexpr std::size_t kSliceWidth = 2048;
  for (std::size_t index = 0; index < width; index += kSliceWidth) {
    for (std::size_t row = 0; row + 1 < row_offsets.size(); ++row) {
      const std::size_t first = row_offsets[row];
      const auto source = [&](std::size_t j) HWY_ATTR { return input(first + j, width) + index; };
      sum_sources({values + first, values + row_offsets[row + 1]}, source, 0,
                  {out + row * width + index, std::min(kSliceWidth, width - index)});
    }
  }
}

/// Specializes width 1: a constant width lets the compiler eliminate the inner loops.
template <class Input>
HWY_INLINE void dispatch_on_width(std::span<const int> row_offsets, const double* values,
                                  const Input& input, int width, double* out) {
  if (width == 1) {
    multiply_rows(row_offsets, values, input, 1, out);
  } else {
    multiply_rows(row_offsets, values, input, width, out);
  }
}

/// Adds one row's contribution to out += Aᵀ in, advancing `index` while a block fits.
template <int kVectorCount, class Tag>
HWY_INLINE void scatter_blocks(const simd::CsrMatrixView& a, std::size_t row, const double* in,
                               std::size_t width, double* out, std::size_t& index) {
  const Tag d;
  const std::size_t lanes = hn::Lanes(d);
  const int* const columns = a.columns;
  const double* const values = a.values;
  const int last = a.row_offsets[row + 1];
  for (; index + kVectorCount * lanes <= width; index += kVectorCount * lanes) {
    hn::Vec<Tag> factors[kVectorCount];  // NOLINT(*-c-arrays)
    for (int v = 0; v < kVectorCount; ++v)
      factors[v] = hn::LoadU(d, in + row * width + index + v * lanes);
    for (int entry = a.row_offsets[row]; entry < last; ++entry) {
      const auto value = hn::Set(d, values[entry]);
      double* out_row = out + columns[entry] * width + index;
      for (int v = 0; v < kVectorCount; ++v) {
        hn::StoreU(hn::MulAdd(value, factors[v], hn::LoadU(d, out_row + v * lanes)), d,
                   out_row + v * lanes);
      }
    }
  }
}

}  // namespace

void sum_weighted(std::span<const double> weights, const double* const* sources, double offset,
                  std::span<double> out) {
  sum_sources(weights, [&](std::size_t j) HWY_ATTR { return sources[j]; }, offset, out);
}

// Kernels copy each view that is invariant in their loops: a vector store may alias any memory, and
// would force the view's pointer and stride to be reloaded.

void sum_weighted_rows(std::span<const double> weights, const MatrixSpan<const double>* sources,
                       double offset, const MatrixSpan<double>& out_view) {
  const MatrixSpan<double> out = out_view;
  for (std::size_t r = 0; r < out.extent(0); ++r) {
    const auto source = [&](std::size_t j) HWY_ATTR { return get_row(sources[j], r).data(); };
    sum_sources(weights, source, offset, get_row(out, r));
  }
}

void multiply_csr_rows(std::span<const int> row_indices, const simd::CsrMatrixView& a,
                       const MatrixSpan<const double>& in_view,
                       const MatrixSpan<double>& out_view) {
  const double* const in = in_view.data_handle();
  const std::size_t stride = in_view.stride(0);
  const MatrixSpan<double> out = out_view;
  for (const int row : row_indices) {
    const auto source = [in, stride, columns = a.columns + a.row_offsets[row]](std::size_t j)
                            HWY_ATTR { return in + columns[j] * stride; };
    sum_sources({a.values + a.row_offsets[row], a.values + a.row_offsets[row + 1]}, source, 0,
                get_row(out, row));
  }
}

void multiply_csr(const simd::CsrMatrixView& a, const double* in, int width, double* out) {
  const auto input = [in, columns = a.columns](std::size_t entry, std::size_t stride)
                         HWY_ATTR { return in + columns[entry] * stride; };
  dispatch_on_width(a.row_offsets, a.values, input, width, out);
}

void multiply_gathered(std::span<const int> row_offsets, const double* values,
                       const double* const* inputs, int width, double* out) {
  const auto input = [inputs, first = row_offsets[0]](std::size_t entry, std::size_t /*stride*/)
                         HWY_ATTR { return inputs[entry - first]; };
  dispatch_on_width(row_offsets, values, input, width, out);
}

void add_transposed_product(const simd::CsrMatrixView& a, const double* in, int width,
                            double* out) {
  for (std::size_t row = 0; row + 1 < a.row_offsets.size(); ++row) {
    std::size_t index = 0;
    if (width > 1) {
      scatter_blocks<8, FullVectorTag>(a, row, in, width, out, index);
      scatter_blocks<4, FullVectorTag>(a, row, in, width, out, index);
      scatter_blocks<1, FullVectorTag>(a, row, in, width, out, index);
    }
    scatter_blocks<1, ScalarTag>(a, row, in, width, out, index);
  }
}

double sum_squared_deviations(std::span<const double> rows, std::span<const double> center) {
  const FullVectorTag d;
  const std::size_t lanes = hn::Lanes(d);
  // For dimension 1, process the array as a single row with a broadcast center.
  const bool is_scalar = center.size() == 1;
  const std::size_t width = is_scalar ? rows.size() : center.size();
  auto sums = hn::Zero(d);
  double tail_sum = 0;
  for (std::size_t first = 0; first < rows.size(); first += width) {
    const auto get_square = [&](std::size_t index) HWY_ATTR {
      const auto center_lanes = is_scalar ? hn::Set(d, center[0]) : hn::LoadU(d, &center[index]);
      const auto delta = hn::Sub(hn::LoadU(d, &rows[first + index]), center_lanes);
      return hn::Mul(delta, delta);
    };
    std::size_t i = 0;
    for (; i + 4 * lanes <= width; i += 4 * lanes) {  // unrolled to hide the add latency
      sums = hn::Add(sums, hn::Add(hn::Add(get_square(i), get_square(i + lanes)),
                                   hn::Add(get_square(i + 2 * lanes), get_square(i + 3 * lanes))));
    }
    for (; i + lanes <= width; i += lanes) sums = hn::Add(sums, get_square(i));
    for (; i < width; ++i) {
      const double delta = rows[first + i] - center[is_scalar ? 0 : i];
      tail_sum += delta * delta;
    }
  }
  return hn::GetLane(hn::SumOfLanes(d, sums)) + tail_sum;
}

void sum_outer_products(const simd::OuterProductTerms& operands,
                        const MatrixSpan<double>& out_view) {
  const simd::OuterProductTerms terms = operands;
  const MatrixSpan<double> out = out_view;
  for (std::size_t r = 0; r < out.extent(0); ++r) {
    const std::span<const double> scales = get_row(terms.scales, r);
    const double* const vectors = get_row(terms.vectors, r).data();
    const auto source = [&](std::size_t j) HWY_ATTR {
      const std::array choices{terms.zeros, vectors + j * terms.term_stride};  // no branch
      return choices[scales[j] != 0 ? 1 : 0];
    };
    sum_sources(scales, source, 0, get_row(out, r));
  }
}

bool is_finite(const MatrixSpan<const double>& values) {
  // x - x is +0 (all bits zero) unless x is infinite or NaN.
  const FullVectorTag d;
  const std::size_t lanes = hn::Lanes(d);
  auto bits = hn::Zero(d);
  const auto accumulate = [&](auto x) HWY_ATTR { bits = hn::Or(bits, hn::Sub(x, x)); };
  for (std::size_t r = 0; r < values.extent(0); ++r) {
    const std::span<const double> row = get_row(values, r);
    std::size_t i = 0;
    for (; i + lanes <= row.size(); i += lanes) accumulate(hn::LoadU(d, &row[i]));
    for (; i < row.size(); ++i) accumulate(hn::Set(d, row[i]));
  }
  return hn::AllTrue(d, hn::Eq(bits, hn::Zero(d)));
}

const char* get_target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace meshgrad::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace meshgrad::simd {

void sum_weighted(std::span<const double> weights, const double* const* sources, double offset,
                  std::span<double> out) {
  MESHGRAD_DISPATCH(sum_weighted, weights, sources, offset, out);
}

void sum_weighted_rows(std::span<const double> weights, const MatrixSpan<const double>* sources,
                       double offset, const MatrixSpan<double>& out) {
  MESHGRAD_DISPATCH(sum_weighted_rows, weights, sources, offset, out);
}

void multiply_csr_rows(std::span<const int> row_indices, const CsrMatrixView& a,
                       const MatrixSpan<const double>& in, const MatrixSpan<double>& out) {
  MESHGRAD_DISPATCH(multiply_csr_rows, row_indices, a, in, out);
}

void multiply_csr(const CsrMatrixView& a, const double* in, int width, double* out) {
  MESHGRAD_DISPATCH(multiply_csr, a, in, width, out);
}

void multiply_gathered(std::span<const int> row_offsets, const double* values,
                       const double* const* inputs, int width, double* out) {
  MESHGRAD_DISPATCH(multiply_gathered, row_offsets, values, inputs, width, out);
}

void add_transposed_product(const CsrMatrixView& a, const double* in, int width, double* out) {
  MESHGRAD_DISPATCH(add_transposed_product, a, in, width, out);
}

double sum_squared_deviations(std::span<const double> rows, std::span<const double> center) {
  MESHGRAD_DISPATCH(sum_squared_deviations, rows, center);
}

void sum_outer_products(const OuterProductTerms& terms, const MatrixSpan<double>& out) {
  MESHGRAD_DISPATCH(sum_outer_products, terms, out);
}

bool is_finite(const MatrixSpan<const double>& values) { MESHGRAD_DISPATCH(is_finite, values); }

const char* get_target_name() { MESHGRAD_DISPATCH(get_target_name); }

#ifdef __x86_64__
InstructionSet detect_instruction_set() {
  const auto targets = hwy::SupportedTargets();
  if ((targets & HWY_AVX3) != 0) return InstructionSet::avx512;
  return (targets & HWY_AVX2) != 0 ? InstructionSet::avx2 : InstructionSet::baseline;
}
#endif

}  // namespace meshgrad::simd
#endif
