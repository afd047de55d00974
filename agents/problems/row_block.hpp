#pragma once

#include <algorithm>

#include "sim/datasets/dataset.hpp"
#include "sim/numerics/gemm.hpp"

namespace meshgrad {

/// Selected rows of a data set as a matrix A, for repeated products. A block that is large and
/// dense enough is expanded once and uses the dense matrix product.
class RowBlock {
 public:
  /// Smaller blocks stay sparse, so sums over their rows are evaluated in row order.
  static constexpr std::size_t kMinDenseRows = 12;

  void reset(const Dataset& data) {
    data_ = &data;
    rows_.clear();
    dense_.clear();
  }
  void add_row(int row, double weight) { rows_.push_back({row, weight}); }
  bool is_full() const { return rows_.size() == kMaxRows; }

  /// Must be called after the last add_row and before any product.
  void finalize() {
    decoded_images_.clear();
    if (!data_->pixels.empty()) {
      for (const WeightedRow& row : rows_) decoded_images_.add_row(*data_, row.index);
    }
    // The sparse product needs one load per multiplication and runs at about 1/3 the dense speed.
    const Dataset& entries = data_->pixels.empty() ? *data_ : decoded_images_;
    const std::size_t feature_count = data_->feature_count;
    if (size() < kMinDenseRows || 3 * entries.values.size() < entries.row_count() * feature_count)
      return;
    dense_.resize(size() * feature_count);
    write_nonzeros(make_matrix_span(dense_.data(), size(), feature_count));
  }

  std::size_t size() const { return rows_.size(); }
  std::size_t get_label(std::size_t r) const {
    return static_cast<std::size_t>(data_->labels[rows_[r].index]);
  }
  double weight(std::size_t r) const { return rows_[r].weight; }

  /// out = A in, where `in` and `out` are row-major with `width` columns.
  void multiply(const double* in, std::size_t width, double* out) const {
    if (dense_.empty()) {
      for (std::size_t r = 0; r < size(); ++r) {
        simd::multiply_csr(get_sparse_row(r), in, static_cast<int>(width), out + r * width);
      }
      return;
    }
    const std::size_t feature_count = data_->feature_count;
    std::fill_n(out, size() * width, 0.0);
    add_product(make_matrix_span(dense_.data(), size(), feature_count),
                make_matrix_span(in, feature_count, width), out);
  }

  /// out += Aᵀ in.
  void add_transposed_product(const double* in, std::size_t width, double* out) const {
    if (dense_.empty()) {
      for (std::size_t r = 0; r < size(); ++r) {
        simd::add_transposed_product(get_sparse_row(r), in + r * width, static_cast<int>(width),
                                     out);
      }
      return;
    }
    add_product(transpose(make_matrix_span(dense_.data(), size(), data_->feature_count)),
                make_matrix_span(in, size(), width), out);
  }

  /// Copies the nonzero entries of A to `out`, and leaves its other entries unchanged.
  void write_nonzeros(const MatrixSpan<double>& out) const {
    for (std::size_t r = 0; r < size(); ++r) {
      const simd::CsrMatrixView row = get_sparse_row(r);
      for (int e = row.row_offsets[0]; e < row.row_offsets[1]; ++e)
        out[r, row.columns[e]] = row.values[e];
    }
  }

 private:
  static constexpr std::size_t kMaxRows = 240;

  struct WeightedRow {
    int index;
    double weight;
  };

  simd::CsrMatrixView get_sparse_row(std::size_t r) const {
    const auto index = static_cast<int>(r);
    return data_->pixels.empty() ? data_->as_csr_view(rows_[r].index, rows_[r].index + 1)
                                 : decoded_images_.as_csr_view(index, index + 1);
  }

  const Dataset* data_ = nullptr;
  std::vector<WeightedRow> rows_;
  Dataset decoded_images_;     ///< the rows in CSR form, if `data_` stores pixel bytes
  std::vector<double> dense_;  ///< empty if the rows stay sparse
};

}  // namespace meshgrad
