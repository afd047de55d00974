#include "sim/theory/linear_system.hpp"

#include <cmath>

#include "sim/theory/assumptions.hpp"

namespace meshgrad::theory {
namespace {

/// 2³⁴ exceeds 10¹⁰ periods. More squarings would amplify rounding errors to a visible size.
constexpr int kMaxSquarings = 34;
/// Row and column sums of W may be off by 1e-12, so conservation holds to no better precision.
constexpr double kRankTolerance = 1e-11;

struct BiasVariance {
  double squared_bias;  ///< summed over all copies
  double variance;      ///< of one copy, for noise of unit variance
};

AssumptionViolation make_instability() {
  return {Violation::unstable, "the rule is unstable at this step"};
}

/// Factorizes I − A.
PivotedQr factorize_shifted(const Matrix& a, double tolerance = kRankTolerance) {
  return factorize_qr(Matrix::Identity(a.rows(), a.cols()) - a, tolerance);
}

/// Rescales the states by powers of 2 until each row of A has about the norm of its column (Parlett
/// and Reinsch 1969). Without this, the numerical rank would depend on the scale of the Hessians.
void balance_system(LinearSystem& system) {
  Matrix& a = system.transition;
  constexpr int kMaxSweeps = 30;
  bool has_changed = true;
  for (int sweep = 0; has_changed && sweep < kMaxSweeps; ++sweep) {
    has_changed = false;
    for (int i = 0; i < a.rows(); ++i) {
      double row_norm = 1;
      double column_norm = 1;
      for (int j = 0; j < a.rows(); ++j) {
        row_norm += std::abs(a(i, j));
        column_norm += std::abs(a(j, i));
      }
      const double scale = std::exp2(std::trunc(std::log2(row_norm / column_norm) / 2));
      if (scale == 1) continue;
      has_changed = true;
      for (Matrix* matrix : {&a, &system.constant_input, &system.noise_input, &system.initial_state,
                             &system.initial_noise}) {
        matrix->row(i) *= 1 / scale;
      }
      for (Matrix* matrix : {&a, &system.output}) matrix->col(i) *= scale;
    }
  }
}

/// The rank of A's powers falls as modes decay. If A = L R, the smaller R L has the same nonzero
/// eigenvalues. Factorizing costs up to two squarings, so it is tried only at every third one.
std::optional<LowRankFactors> try_reduce_rank(const Matrix& power, int squaring_count) {
  return squaring_count % 3 == 1 ? factorize_low_rank(power) : std::nullopt;
}

/// Returns A S Aᵀ for a symmetric S.
Matrix apply_congruence(const Matrix& a, const Matrix& symmetric) {
  return multiply(a, multiply(a, symmetric).transpose());
}

/// Solves X = A X Aᵀ + Q by doubling the terms of its series (Smith 1968).
Matrix solve_lyapunov(Matrix a, Matrix q, int squaring_count = 0) {
  for (; squaring_count < kMaxSquarings; ++squaring_count) {
    const double norm2 = squared_norm(a);
    if (norm2 < 1e-13) return q;
    if (!(norm2 < 1e60)) throw make_instability();
    if (const auto factors = try_reduce_rank(a, squaring_count)) {
      const Matrix reduced = solve_lyapunov(multiply(factors->right, factors->left),
                                            apply_congruence(factors->right, q), squaring_count);
      return q + apply_congruence(factors->left, reduced);
    }
    q += apply_congruence(a, q);
    a = multiply(a, a);
  }
  throw AssumptionViolation{Violation::no_steady_state,
                            "the rule has an undamped mode at this step"};
}

/// True if no input, including the initial noise, changes the conserved quantities Lᵀz.
bool is_unexcited(const Matrix& functionals, const LinearSystem& system) {
  const auto is_orthogonal = [&](const Matrix& input) {
    return squared_norm(multiply(functionals, input)) <= 1e-14 * squared_norm(input);
  };
  return is_orthogonal(system.constant_input) && is_orthogonal(system.noise_input) &&
         is_orthogonal(system.initial_noise);
}

/// Requires that A has no eigenvalue at 1. `qr` is the factorization of I − A.
BiasVariance solve_steady_state(const LinearSystem& system, const PivotedQr& qr) {
  const Matrix& c = system.output;
  const Matrix covariance = solve_lyapunov(
      system.transition, multiply(system.noise_input, system.noise_input.transpose()));
  return {squared_norm(multiply(c, solve(qr, system.constant_input)) + system.output_offset),
          dot(multiply(c, covariance), c) + system.feedthrough_norm2};
}

/// For conserved quantities Lᵀz that b or the noise excites. They may grow if they are unobservable
/// through C. Their value at the start of the periodic regime adds a constant error.
BiasVariance solve_with_conserved_modes(LinearSystem system, const Matrix& conserved,
                                        bool has_noise) {
  // With G = I − A + L Lᵀ, A fixes the columns of G⁻¹ L, and G⁻¹ L Lᵀ projects z onto them.
  const Matrix identity = Matrix::Identity(conserved.rows(), conserved.rows());
  const Matrix functionals = conserved.transpose();
  const PivotedQr g =
      factorize_qr(identity - system.transition + multiply(conserved, functionals), kRankTolerance);
  require(g.isInvertible(), Violation::drift, "a state of the rule is unbounded");
  const Matrix modes = solve(g, conserved);
  const auto project = [&](const Matrix& z) { return multiply(modes, multiply(functionals, z)); };
  const Matrix& c = system.output;
  const auto is_observable = [&](const Matrix& z) {
    const double gain = squared_norm(c) / static_cast<double>(c.rows()) * squared_norm(modes);
    return squared_norm(multiply(c, project(z))) > 1e-14 * gain * squared_norm(z);
  };
  if (is_observable(system.constant_input) || (has_noise && is_observable(system.noise_input))) {
    throw AssumptionViolation{Violation::drift, "the iterates drift without bound"};
  }
  if (has_noise && system.is_initial_noise_sampled && is_observable(system.initial_noise)) {
    throw AssumptionViolation{Violation::no_steady_state,
                              "the limit depends on the noise of the first iterations"};
  }

  system.transition -= multiply(modes, functionals);
  system.constant_input =
      system.constant_input - project(system.constant_input) + project(system.initial_state);
  system.noise_input -= project(system.noise_input);
  BiasVariance errors = solve_steady_state(system, factorize_shifted(system.transition, 0));
  errors.variance += squared_norm(multiply(c, project(system.initial_noise)));
  return errors;
}

BiasVariance compute_bias_variance(LinearSystem& system, bool has_noise) {
  Matrix& a = system.transition;
  for (int pass = 0; pass <= a.rows(); ++pass) {
    const PivotedQr qr = factorize_shifted(a);
    if (qr.isInvertible()) return solve_steady_state(system, qr);
    const Matrix conserved = compute_left_null_space(qr);
    const Matrix functionals = conserved.transpose();
    if (!is_unexcited(functionals, system))
      return solve_with_conserved_modes(system, conserved, has_noise);
    // Unexcited conserved quantities are constants: fold them into b. This may expose further ones.
    const Matrix image = multiply(a, conserved);
    system.constant_input += multiply(image, multiply(functionals, system.initial_state));
    a -= multiply(image, functionals);
  }
  // Relative to very large entries, the others count as 0 however often A is deflated.
  throw make_instability();
}

/// Returns A with its eigenvalues at 1 moved to 0.
Matrix deflate_conserved_modes(Matrix a) {
  for (int pass = 0; pass < a.rows(); ++pass) {
    const PivotedQr qr = factorize_shifted(a);
    if (qr.isInvertible()) break;
    const Matrix conserved = compute_left_null_space(qr);
    a -= multiply(multiply(a, conserved), conserved.transpose());
  }
  return a;
}

double estimate_power_growth(Matrix power) {
  // Invariant: A^m = exp(log_norm) * power, and `power` has norm 1.
  const auto normalize = [](Matrix& a) {
    const double norm = std::sqrt(squared_norm(a));
    a /= norm;
    return std::log(norm);
  };
  double log_norm = normalize(power);

  for (int squaring = 0; log_norm > 0; ++squaring) {
    if (const auto factors = try_reduce_rank(power, squaring)) {
      power = multiply(factors->right, factors->left);
      log_norm += normalize(power);
    }
    Matrix square = multiply(power, power);
    const double log_growth = log_norm + normalize(square);
    if (log_growth > 150 || squaring == kMaxSquarings - 1) {
      return log_growth > 3 ? std::ldexp(log_growth, -squaring) : 0;
    }
    const bool has_converged = std::abs(log_growth) < 1e-7 && squared_norm(square - power) < 1e-14;
    if (has_converged) break;
    log_norm += log_growth;
    power = std::move(square);
  }
  return 0;
}

}  // namespace

double compute_steady_squared_error(LinearSystem system, double variance) {
  if (!std::isfinite(squared_norm(system.transition) + squared_norm(system.initial_state))) {
    throw make_instability();
  }
  balance_system(system);
  const BiasVariance errors = compute_bias_variance(system, variance > 0);
  // A bias this small is the solver's rounding error on an exact method.
  const bool is_exact = errors.squared_bias < 1e-22 * squared_norm(system.output_offset);
  return (is_exact ? 0 : errors.squared_bias) +
         variance * errors.variance * static_cast<double>(system.constant_input.cols());
}

double compute_growth_rate(LinearSystem system) {
  if (!std::isfinite(squared_norm(system.transition))) return HUGE_VAL;
  balance_system(system);
  const double rate = estimate_power_growth(system.transition);
  // A repeated eigenvalue at 1 is perturbed by a root of the rounding error, mimicking slow growth.
  return rate > 0 && rate < 1e-4 ? estimate_power_growth(deflate_conserved_modes(system.transition))
                                 : rate;
}

}  // namespace meshgrad::theory
