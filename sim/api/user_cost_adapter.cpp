#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "sim/api/adapters.hpp"

namespace meshgrad {
namespace {

class UserCostAdapter final : public Cost {
 public:
  /// `agent_ids` maps each agent index to the id that is passed to the user's functions.
  UserCostAdapter(api::Costs costs, std::vector<int> agent_ids)
      : costs_(std::move(costs)), agent_ids_(std::move(agent_ids)), p_(costs_.dimension) {
    if (!costs_.optimum.empty()) optimum_ = {costs_.optimum, compute_mean_value(costs_.optimum)};
  }

  int dimension() const override { return costs_.dimension; }

  void compute_gradient(AgentRange agents, std::span<const double> x,
                        std::span<double> out) const override {
    std::ranges::fill(out, 0.0);
    for (int i = 0; i < agents.size(); ++i) {
      costs_.gradient(agent_ids_[agents.first + i], x.subspan(i * p_, p_), out.subspan(i * p_, p_));
    }
  }

  void sample_gradient(AgentRange agents, std::span<const double> x, CounterRng rng,
                       std::span<double> out) const override {
    if (!costs_.sample_gradients) return compute_gradient(agents, x, out);
    std::ranges::fill(out, 0.0);
    costs_.sample_gradients(std::span(agent_ids_).subspan(agents.first, agents.size()), x,
                            rng.draw_bits(0), out);
  }

  bool requires_full_batch() const override { return costs_.sample_gradients != nullptr; }

  Evaluation evaluate(std::span<const double> points,
                      const EvaluationRequest& request) const override {
    const std::size_t point_count = points.size() / p_;
    std::vector<double> mean(p_);
    std::vector<double> local(p_);
    double loss = 0;
    double grad_norm2 = 0;
    for (std::size_t j = 0; j < point_count; ++j) {
      const std::span<const double> x = points.subspan(j * p_, p_);
      if (request.loss) loss += compute_mean_value(x);
      if (!request.grad_norm2) continue;
      compute_mean_gradient(x, local, mean);
      grad_norm2 += std::inner_product(mean.begin(), mean.end(), mean.begin(), 0.0);
    }
    Evaluation evaluation;
    if (request.loss) evaluation.loss = loss / static_cast<double>(point_count);
    if (request.grad_norm2) evaluation.grad_norm2 = grad_norm2 / static_cast<double>(point_count);
    return evaluation;
  }

  /// A subset of the agents has a different mean cost and optimum, which the user has not supplied.
  std::shared_ptr<const Cost> restrict_to_agents(std::span<const int> agents) const override {
    api::Costs costs = costs_;
    costs.optimum.clear();
    costs.mean_value = {};
    costs.mean_gradient = {};
    std::vector<int> survivor_ids;
    for (const int agent : agents) survivor_ids.push_back(agent_ids_[agent]);
    return std::make_shared<UserCostAdapter>(std::move(costs), std::move(survivor_ids));
  }

  const Optimum* get_optimum() const override { return optimum_ ? &*optimum_ : nullptr; }
  std::optional<double> get_smoothness() const override { return costs_.smoothness; }
  std::optional<double> get_convexity() const override { return costs_.convexity; }

 private:
  double compute_mean_value(std::span<const double> x) const {
    if (costs_.mean_value) return costs_.mean_value(x);
    double sum = 0;
    for (const int agent : agent_ids_) sum += costs_.value(agent, x);
    return sum / static_cast<double>(agent_ids_.size());
  }

  /// Writes ∇F(x) to `mean`, using `local` as a scratch buffer.
  void compute_mean_gradient(std::span<const double> x, std::span<double> local,
                             std::span<double> mean) const {
    std::ranges::fill(mean, 0.0);
    if (costs_.mean_gradient) return costs_.mean_gradient(x, mean);
    std::ranges::fill(local, 0.0);
    for (const int agent : agent_ids_) {
      costs_.gradient(agent, x, local);
      for (std::size_t d = 0; d < p_; ++d) mean[d] += std::exchange(local[d], 0);
    }
    for (double& value : mean) value /= static_cast<double>(agent_ids_.size());
  }

  api::Costs costs_;
  std::vector<int> agent_ids_;
  std::size_t p_;
  std::optional<Optimum> optimum_;
};

}  // namespace

std::shared_ptr<const Cost> adapt_costs(api::Costs costs, int agent_count) {
  return std::make_shared<UserCostAdapter>(
      std::move(costs), std::ranges::to<std::vector>(std::views::iota(0, agent_count)));
}

}  // namespace meshgrad
