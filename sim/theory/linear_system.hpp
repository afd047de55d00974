#pragma once

#include "sim/theory/matrix.hpp"

namespace meshgrad::theory {

/// State-space model of one period of a linear rule on a quadratic; w is unit white noise:
///
///     z' = A z + b + B w
///     x − x* = C z + d + D w
///
/// z holds the states of all agents, and x their iterates after each iteration of the period.
/// b, d and `initial_state` have one column per copy of the system.
struct LinearSystem {
  Matrix transition;             ///< A
  Matrix constant_input;         ///< b
  Matrix noise_input;            ///< B
  Matrix output;                 ///< C
  Matrix output_offset;          ///< d
  double feedthrough_norm2 = 0;  ///< ‖D‖², in the Frobenius norm
  Matrix initial_state;          ///< mean of z at the start of the periodic regime
  /// Contribution of earlier noise to z: a factor of its covariance, or a single sample.
  Matrix initial_noise;
  bool is_initial_noise_sampled = false;
};

/// Returns the limit of E‖x − x*‖², summed over all copies, for noise of the given `variance`.
/// Throws AssumptionViolation if the limit does not exist.
double compute_steady_squared_error(LinearSystem system, double variance);

/// Log of A's spectral radius, to two digits, or 0 if the powers of A do not grow exponentially.
double compute_growth_rate(LinearSystem system);

}  // namespace meshgrad::theory
