// Cache blocking follows Goto and van de Geijn (2008): a narrow panel of b stays in L1, a block of
// a in L2, and a tile of c in registers.
#include "sim/numerics/gemm.hpp"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sim/numerics/gemm.cpp"
#include <hwy/foreach_target.h>

#include "sim/numerics/simd_loop-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace meshgrad::HWY_NAMESPACE {
namespace {

// 12 accumulators, 2 vectors of b and 1 of a fit in the 16 AVX2 registers.
constexpr std::size_t kTileRows = 6;
constexpr std::size_t kLaneCount = hn::MaxLanes(FullVectorTag());
constexpr std::size_t kTileColumns = 2 * kLaneCount;
constexpr std::size_t kPanelDepth = 160;
constexpr std::size_t kBlockRows = 40 * kTileRows;

/// Copies a submatrix of b into `panel`, zero-padded to kTileColumns.
HWY_INLINE void pack_panel(const MatrixSpan<const double>& b, std::size_t first_row,
                           std::size_t depth, std::size_t first_column, std::size_t width,
                           double* panel) {
  const FullVectorTag d;
  const std::size_t row_stride = b.stride(0);
  const std::size_t column_stride = b.stride(1);
  const double* const first = &b[first_row, first_column];
  for (std::size_t k = 0; k < depth; ++k, panel += kTileColumns) {
    const double* source = first + k * row_stride;
    if (width == kTileColumns && column_stride == 1) {
      hn::Store(hn::LoadU(d, source), d, panel);
      hn::Store(hn::LoadU(d, source + kLaneCount), d, panel + kLaneCount);
      continue;
    }
    for (std::size_t j = 0; j < kTileColumns; ++j)
      panel[j] = j < width ? source[j * column_stride] : 0;
  }
}

/// Adds the product of the first kTileRows rows of a and `panel` to `width` columns of c.
HWY_INLINE void add_tile(const MatrixSpan<const double>& a, const double* panel, std::size_t width,
                         double* c, std::size_t c_stride) {
  const FullVectorTag d;
  const std::size_t row_count = a.extent(0);
  const std::size_t column_stride = a.stride(1);
  std::array<const double*, kTileRows> rows;
  // NOLINTNEXTLINE(*-c-arrays): std::array drops the vectors' attributes
  hn::Vec<FullVectorTag> sums[kTileRows][2];
#pragma GCC unroll 6
  for (std::size_t i = 0; i < kTileRows; ++i) {
    rows[i] = &a[std::min(i, row_count - 1), 0];  // clamps to the last row
    sums[i][0] = sums[i][1] = hn::Zero(d);
  }
  const double* const end = panel + a.extent(1) * kTileColumns;
  for (std::size_t offset = 0; panel != end; panel += kTileColumns, offset += column_stride) {
    const auto left = hn::Load(d, panel);
    const auto right = hn::Load(d, panel + kLaneCount);
#pragma GCC unroll 6
    for (std::size_t i = 0; i < kTileRows; ++i) {
      const auto factor = hn::Set(d, rows[i][offset]);
      sums[i][0] = hn::MulAdd(factor, left, sums[i][0]);
      sums[i][1] = hn::MulAdd(factor, right, sums[i][1]);
    }
  }
#pragma GCC unroll 6
  for (std::size_t i = 0; i < kTileRows; ++i) {
    if (i >= row_count) break;
    double* c_row = c + i * c_stride;
    if (width == kTileColumns) {
      hn::StoreU(hn::Add(hn::LoadU(d, c_row), sums[i][0]), d, c_row);
      hn::StoreU(hn::Add(hn::LoadU(d, c_row + kLaneCount), sums[i][1]), d, c_row + kLaneCount);
      continue;
    }
    std::array<double, kTileColumns> row;
    hn::StoreU(sums[i][0], d, row.data());
    hn::StoreU(sums[i][1], d, row.data() + kLaneCount);
    for (std::size_t j = 0; j < width; ++j) c_row[j] += row[j];
  }
}

}  // namespace

void add_product(const MatrixSpan<const double>& a, const MatrixSpan<const double>& b, double* c) {
  HWY_ALIGN std::array<double, kPanelDepth * kTileColumns> panel;
  const std::size_t column_count = b.extent(1);
  for (std::size_t block = 0; block < a.extent(0); block += kBlockRows) {
    const std::size_t block_end = std::min(a.extent(0), block + kBlockRows);
    for (std::size_t k = 0; k < a.extent(1); k += kPanelDepth) {
      const std::size_t depth = std::min(kPanelDepth, a.extent(1) - k);
      for (std::size_t j = 0; j < column_count; j += kTileColumns) {
        const std::size_t width = std::min(kTileColumns, column_count - j);
        pack_panel(b, k, depth, j, width, panel.data());
        for (std::size_t i = block; i < block_end; i += kTileRows) {
          add_tile({&a[i, k], {std::extents(block_end - i, depth), a.mapping().strides()}},
                   panel.data(), width, c + i * column_count + j, column_count);
        }
      }
    }
  }
}

}  // namespace meshgrad::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void meshgrad::add_product(const MatrixSpan<const double>& a, const MatrixSpan<const double>& b,
                           double* c) {
  MESHGRAD_DISPATCH(add_product, a, b, c);
}
#endif
