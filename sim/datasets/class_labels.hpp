// Class labels. Every returned list of classes is sorted in ascending order.
#pragma once

#include "sim/datasets/dataset.hpp"

namespace meshgrad {

/// Whether there are at most two distinct labels, or only integer labels that mostly repeat.
bool can_be_class_labels(std::span<const double> labels);

/// Returns the labels of the first `row_count` training rows. Throws unless there are exactly two.
std::vector<double> find_binary_classes(const LoadedData& data, int row_count,
                                        const SourceLocation& location);

/// Returns the distinct labels of the first `row_count` training rows and of the test rows.
std::vector<double> find_classes(const LoadedData& data, int row_count,
                                 const SourceLocation& location);

}  // namespace meshgrad
