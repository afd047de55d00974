// Xin, Khan and Kar (2021), section IV-C: f_i(x) = x² + 3 sin² x + a_i x cos x with Σ a_i = 0.
#include <algorithm>
#include <array>
#include <cmath>

#include "agents/problems/kernels.hpp"
#include "agents/problems/lazy.hpp"
#include "agents/problems/problem_options.hpp"

namespace meshgrad {
namespace {

struct PlEvaluation {
  double value = 0;
  double derivative = 0;
};

PlEvaluation evaluate_pl_cost(double x, double a) {
  PlEvaluation result;
  kernels::evaluate_pl_synthetic(&a, &x, {&result.derivative, 1}, &result.value);
  return result;
}

/// F(x) >= x² − |a x| and F(0) = 0, so the minimum lies within |a| of 0.
Optimum find_pl_optimum(double a) {
  const auto half_grid_size = static_cast<int>(std::clamp(200 * std::abs(a), 200.0, 10'000.0));
  const double spacing = std::abs(a) / half_grid_size;
  double best_x = 0;
  double min_value = 0;
  for (int j = -half_grid_size; j <= half_grid_size; ++j) {
    const double value = evaluate_pl_cost(j * spacing, a).value;
    if (value < min_value) best_x = j * spacing;
    min_value = std::min(min_value, value);
  }
  double low = best_x - spacing;
  double high = best_x + spacing;
  for (int iteration = 0; iteration < 64; ++iteration) {
    const double middle = (low + high) / 2;
    (evaluate_pl_cost(middle, a).derivative < 0 ? low : high) = middle;
  }
  return {{high}, evaluate_pl_cost(high, a).value};
}

class PlSynthetic : public Cost {
 public:
  /// `mean_a` is 0 unless the cost is restricted to a subset of the agents.
  PlSynthetic(std::vector<double> a, double mean_a, double radius)
      : a_(std::move(a)), mean_a_(mean_a), radius_(radius) {}

  int dimension() const override { return 1; }

  void compute_gradient(AgentRange agents, std::span<const double> x,
                        std::span<double> out) const override {
    kernels::evaluate_pl_synthetic(&a_[agents.first], x.data(), out, nullptr);
  }

  Evaluation evaluate(std::span<const double> points,
                      const EvaluationRequest& /*request*/) const override {
    double loss = 0;
    double grad_norm2 = 0;
    constexpr std::size_t kBufferSize = 64;
    std::array<double, kBufferSize> a;
    std::array<double, kBufferSize> derivatives;
    std::array<double, kBufferSize> values;
    a.fill(mean_a_);
    for (std::size_t first = 0; first < points.size(); first += kBufferSize) {
      const std::size_t size = std::min(kBufferSize, points.size() - first);
      kernels::evaluate_pl_synthetic(a.data(), &points[first], {derivatives.data(), size},
                                     values.data());
      for (std::size_t i = 0; i < size; ++i) {
        loss += values[i];
        grad_norm2 += derivatives[i] * derivatives[i];
      }
    }
    const auto count = static_cast<double>(points.size());
    return {.loss = loss / count, .grad_norm2 = grad_norm2 / count};
  }

  CostPointer restrict_to_agents(std::span<const int> agents) const override {
    std::vector<double> a;
    for (const int i : agents) a.push_back(a_[i]);
    const double mean = std::ranges::fold_left(a, 0.0, std::plus()) / static_cast<double>(a.size());
    return std::make_shared<PlSynthetic>(std::move(a), mean, radius_);
  }

  const Optimum* get_optimum() const override {
    return &optimum_.get(
        [&] { return mean_a_ == 0 ? Optimum{{0.0}, 0} : find_pl_optimum(mean_a_); });
  }

  /// f_i'' = 2 + 6 cos 2x − a_i (2 sin x + x cos x) is unbounded, so L holds for |x| <= radius_.
  std::optional<double> get_smoothness() const override {
    const auto [min_a, max_a] = std::ranges::minmax(a_);
    return 8 + std::max(-min_a, max_a) * (2 + radius_);
  }
  std::optional<double> get_smoothness_radius() const override { return radius_; }

  /// Karimi, Nutini and Schmidt (2016) give 1/32 for x² + 3 sin² x.
  std::optional<double> get_convexity() const override {
    return mean_a_ == 0 ? std::optional(1.0 / 32) : std::nullopt;
  }

 private:
  std::vector<double> a_;
  double mean_a_;
  double radius_;
  Lazy<Optimum> optimum_;
};

/// Spaces the a_i evenly over (−1, 1). For an odd agent count the middle one would be 0, so it is
/// shifted by half a spacing, and the others are shifted to keep the sum 0.
std::vector<double> make_default_coefficients(int agent_count) {
  std::vector<double> a(agent_count);
  const double n = agent_count;
  const double shift = agent_count % 2 == 1 && agent_count > 1 ? 1 / n : 0;
  for (int i = 0; i < agent_count; ++i) {
    a[i] = (2 * i + 1 - n) / n;
    if (shift != 0) a[i] += i == agent_count / 2 ? shift : -shift / (n - 1);
  }
  return a;
}

}  // namespace

CostPointer make_cost(const PlSyntheticOptions& options, const ProblemContext& context) {
  const auto& [coefficients, radius] = options;
  const std::vector<double> a = coefficients ? coefficients->expand(context.agent_count, "agent")
                                             : make_default_coefficients(context.agent_count);
  const double sum = std::ranges::fold_left(a, 0.0, std::plus());
  const double absolute_sum =
      std::ranges::fold_left(a, 0.0, [](double total, double x) { return total + std::abs(x); });
  if (coefficients && std::abs(sum) > 1e-12 * absolute_sum) {
    throw InputError(errc::invalid_value, coefficients->location,
                     "the coefficients sum to {:.6g}; expected 0. Subtract that from one.", sum);
  }
  return std::make_shared<PlSynthetic>(a, 0, radius);
}

}  // namespace meshgrad
