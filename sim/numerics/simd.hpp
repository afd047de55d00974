// SIMD kernels for rules, costs and metrics, with runtime dispatch. An element's result does not
// depend on its position in the array, so an agent's result is bit-identical alone and in a batch.
// All matrices are row-major.
#pragma once

#include "sim/numerics/matrix_span.hpp"

namespace meshgrad::simd {

/// View of a CSR matrix: row r has the entries in [row_offsets[r], row_offsets[r + 1]).
struct CsrMatrixView {
  std::span<const int> row_offsets;
  const int* columns;
  const double* values;

  CsrMatrixView slice_rows(std::size_t first, std::size_t count) const {
    return {row_offsets.subspan(first, count + 1), columns, values};
  }
};

/// out = offset + Σ_j weights[j] sources[j], summed in that order. `out` may alias a source.
void sum_weighted(std::span<const double> weights, const double* const* sources, double offset,
                  std::span<double> out);

/// Applies sum_weighted to each row of `out` and of the `sources`.
void sum_weighted_rows(std::span<const double> weights, const MatrixSpan<const double>* sources,
                       double offset, const MatrixSpan<double>& out);

/// out = A in, where `in` and `out` have `width` columns.
void multiply_csr(const CsrMatrixView& a, const double* in, int width, double* out);

/// Computes only the rows `row_indices` of out = A in.
void multiply_csr_rows(std::span<const int> row_indices, const CsrMatrixView& a,
                       const MatrixSpan<const double>& in, const MatrixSpan<double>& out);

/// out = A in, where the input row of entry e is inputs[e − row_offsets[0]].
void multiply_gathered(std::span<const int> row_offsets, const double* values,
                       const double* const* inputs, int width, double* out);

/// out += Aᵀ in.
void add_transposed_product(const CsrMatrixView& a, const double* in, int width, double* out);

/// Returns Σ_i ‖rows_i − center‖², where each row has center.size() elements.
double sum_squared_deviations(std::span<const double> rows, std::span<const double> center);

/// Operands of sum_outer_products: out[r] = Σ_j scales[r, j] (vector j of row r).
struct OuterProductTerms {
  MatrixSpan<const double> scales;
  MatrixSpan<const double> vectors;  ///< vector j starts j * term_stride elements into the row
  std::size_t term_stride;
  const double* zeros;  ///< replaces a vector whose scale is 0, so that 0 * NaN gives 0
};
void sum_outer_products(const OuterProductTerms& terms, const MatrixSpan<double>& out);

bool is_finite(const MatrixSpan<const double>& values);
inline bool is_finite(std::span<const double> values) {
  return is_finite(make_matrix_span(values.data(), 1, values.size()));
}

/// Returns the name of the selected Highway target, such as "AVX2".
const char* get_target_name();

}  // namespace meshgrad::simd
