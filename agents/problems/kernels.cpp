#include "agents/problems/kernels.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "agents/problems/kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "sim/numerics/simd_loop-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace meshgrad::HWY_NAMESPACE {
namespace {

template <class Tag, class Vector>
HWY_INLINE void store_pl_synthetic(Tag d, Vector a, Vector x, Vector sin, Vector cos,
                                   double* derivative, double* value) {
  const Vector common_term = hn::MulAdd(hn::Mul(hn::Set(d, 6), sin), cos, hn::Add(x, x));
  hn::StoreU(hn::MulAdd(a, hn::NegMulAdd(x, sin, cos), common_term), d, derivative);
  if (value == nullptr) return;
  hn::StoreU(hn::MulAdd(x, hn::MulAdd(a, cos, x), hn::Mul(hn::Set(d, 3), hn::Mul(sin, sin))), d,
             value);
}

/// Returns exp(−|z|), which cannot overflow.
template <class Tag, class Vector>
HWY_INLINE Vector compute_exp_neg_abs(Tag d, Vector z) {
  return hn::Exp(d, hn::Neg(hn::Min(hn::Abs(z), hn::Set(d, 700))));
}

/// Implements evaluate_logistic_loss. margins.size() must be a multiple of the lane count.
template <class Tag>
HWY_INLINE double evaluate_logistic_chunk(Tag d, std::span<double> margins, bool needs_loss) {
  // The loss is log(1 + s) − min(m, 0) with s = exp(−|m|). To take one logarithm per lane,
  // accumulate Π(1 + s) − 1; storing the product minus 1 preserves precision for tiny s.
  const auto ones = hn::Set(d, 1);
  auto product_minus_1 = hn::Zero(d);
  auto negative_sum = hn::Zero(d);
  for (std::size_t i = 0; i < margins.size(); i += hn::Lanes(d)) {
    const auto margin = hn::LoadU(d, &margins[i]);
    const auto s = compute_exp_neg_abs(d, margin);
    const auto is_positive = hn::Gt(margin, hn::Zero(d));
    const auto error_probability = hn::Div(hn::IfThenElse(is_positive, s, ones), hn::Add(ones, s));
    hn::StoreU(hn::Neg(error_probability), d, &margins[i]);
    product_minus_1 = hn::MulAdd(product_minus_1, s, hn::Add(product_minus_1, s));
    negative_sum = hn::Add(negative_sum, hn::IfThenZeroElse(is_positive, margin));
  }
  if (!needs_loss || margins.empty()) return 0;
  return hn::GetLane(hn::SumOfLanes(d, hn::Sub(hn::Log1p(d, product_minus_1), negative_sum)));
}

}  // namespace

void evaluate_pl_synthetic(const double* a, const double* x, std::span<double> derivatives,
                           double* values) {
  static constexpr double kMaxAngle = 39000;  // valid range of Highway's Sin and Cos
  bool has_large_angle = false;
  for_each_vector(derivatives.size(), [&](auto d, std::size_t i) HWY_ATTR {
    const auto point = hn::LoadU(d, x + i);
    const auto is_in_range = hn::Lt(hn::Abs(point), hn::Set(d, kMaxAngle));
    has_large_angle |= !hn::AllTrue(d, is_in_range);
    const auto angle = hn::IfThenElseZero(is_in_range, point);
    store_pl_synthetic(d, hn::LoadU(d, a + i), point, hn::Sin(d, angle), hn::Cos(d, angle),
                       &derivatives[i], values != nullptr ? values + i : nullptr);
  });
  for (std::size_t i = 0; has_large_angle && i < derivatives.size(); ++i) {
    if (std::abs(x[i]) < kMaxAngle) continue;
    const ScalarTag d;
    store_pl_synthetic(d, hn::Set(d, a[i]), hn::Set(d, x[i]), hn::Set(d, std::sin(x[i])),
                       hn::Set(d, std::cos(x[i])), &derivatives[i],
                       values != nullptr ? values + i : nullptr);
  }
}

void compute_nonconvex_gradient(double weight, const double* x, std::span<double> out) {
  for_each_vector(out.size(), [=](auto d, std::size_t i) HWY_ATTR {
    const auto point = hn::LoadU(d, x + i);
    const auto denominator = hn::MulAdd(point, point, hn::Set(d, 1));
    hn::StoreU(hn::Div(hn::Mul(hn::Set(d, 2 * weight), point), hn::Mul(denominator, denominator)),
               d, &out[i]);
  });
}

double evaluate_logistic_loss(std::span<double> margins, bool needs_loss) {
  constexpr std::size_t kMaxFactorCount = 512;  // each is at most 2, so the product is finite
  double loss = 0;
  while (!margins.empty()) {
    const std::size_t size = std::min(kMaxFactorCount, margins.size());
    const std::size_t simd_size = size - size % hn::Lanes(FullVectorTag());
    loss += evaluate_logistic_chunk(FullVectorTag(), margins.first(simd_size), needs_loss);
    loss += evaluate_logistic_chunk(ScalarTag(), margins.subspan(simd_size, size - simd_size),
                                    needs_loss);
    margins = margins.subspan(size);
  }
  return loss;
}

double count_positive(std::span<const double> margins) {
  std::size_t twice_count = 0;
  for_each_vector(margins.size(), [&](auto d, std::size_t i) HWY_ATTR {
    const auto margin = hn::LoadU(d, &margins[i]);
    twice_count += hn::CountTrue(d, hn::Gt(margin, hn::Zero(d))) +
                   hn::CountTrue(d, hn::Ge(margin, hn::Zero(d)));
  });
  return static_cast<double>(twice_count) / 2;
}

void apply_sigmoid(std::span<double> values) {
  for_each_vector(values.size(), [=](auto d, std::size_t i) HWY_ATTR {
    const auto ones = hn::Set(d, 1);
    const auto z = hn::LoadU(d, &values[i]);
    const auto s = compute_exp_neg_abs(d, z);
    hn::StoreU(hn::Div(hn::IfThenElse(hn::Gt(z, hn::Zero(d)), ones, s), hn::Add(ones, s)), d,
               &values[i]);
  });
}

void apply_exp_nonpositive(std::span<double> values) {
  for_each_vector(values.size(), [=](auto d, std::size_t i) HWY_ATTR {
    hn::StoreU(compute_exp_neg_abs(d, hn::LoadU(d, &values[i])), d, &values[i]);
  });
}

}  // namespace meshgrad::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace meshgrad::kernels {

void evaluate_pl_synthetic(const double* a, const double* x, std::span<double> derivatives,
                           double* values) {
  MESHGRAD_DISPATCH(evaluate_pl_synthetic, a, x, derivatives, values);
}

void compute_nonconvex_gradient(double weight, const double* x, std::span<double> out) {
  MESHGRAD_DISPATCH(compute_nonconvex_gradient, weight, x, out);
}

double evaluate_logistic_loss(std::span<double> margins, bool needs_loss) {
  MESHGRAD_DISPATCH(evaluate_logistic_loss, margins, needs_loss);
}

double count_positive(std::span<const double> z) { MESHGRAD_DISPATCH(count_positive, z); }
void apply_sigmoid(std::span<double> z) { MESHGRAD_DISPATCH(apply_sigmoid, z); }
void apply_exp_nonpositive(std::span<double> z) { MESHGRAD_DISPATCH(apply_exp_nonpositive, z); }

}  // namespace meshgrad::kernels
#endif
