#pragma once

#include "sim/numerics/matrix_span.hpp"

namespace meshgrad {

/// Computes c += a b, with c row-major. Unlike BLAS it is single-threaded and has a fixed summation
/// order, so results do not depend on the core count.
void add_product(const MatrixSpan<const double>& a, const MatrixSpan<const double>& b, double* c);

}  // namespace meshgrad
