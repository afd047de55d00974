#pragma once

#include <array>
#include <cstddef>
#include <mdspan>
#include <span>

namespace meshgrad {

/// Non-owning view of a dense matrix, or of a block of one.
template <class T>
using MatrixSpan = std::mdspan<T, std::dextents<std::size_t, 2>, std::layout_stride>;

/// Returns a row-major view whose rows start `row_stride` elements apart.
template <class T>
MatrixSpan<T> make_matrix_span(T* data, std::size_t row_count, std::size_t column_count,
                               std::size_t row_stride) {
  return {data,
          {std::dextents<std::size_t, 2>(row_count, column_count),
           std::array<std::size_t, 2>{row_stride, 1}}};
}

template <class T>
MatrixSpan<T> make_matrix_span(T* data, std::size_t row_count, std::size_t column_count) {
  return make_matrix_span(data, row_count, column_count, column_count);
}

template <class T>
MatrixSpan<T> transpose(const MatrixSpan<T>& matrix) {
  return {matrix.data_handle(),
          {std::dextents<std::size_t, 2>(matrix.extent(1), matrix.extent(0)),
           std::array{matrix.stride(1), matrix.stride(0)}}};
}

/// `matrix` must be row-major.
template <class T>
std::span<T> get_row(const MatrixSpan<T>& matrix, std::size_t row) {
  return {matrix.data_handle() + row * matrix.stride(0), matrix.extent(1)};
}

}  // namespace meshgrad
