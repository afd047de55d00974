#pragma once

#include <functional>
#include <span>

namespace meshgrad {

/// Matrix-free symmetric operator: computes product = A v.
using SymmetricOperator = std::function<void(std::span<const double> v, std::span<double> product)>;

/// Returns the largest absolute eigenvalue, to about 12 significant digits. Throws an InputError if
/// the iteration does not converge.
///
/// Step-size formulas use this value, so its last bits reach every result. A library solver such as
/// Spectra would change them.
double estimate_spectral_radius(int size, const SymmetricOperator& apply);

}  // namespace meshgrad
