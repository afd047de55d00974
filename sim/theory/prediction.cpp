#include "sim/theory/prediction.hpp"

#include "sim/theory/method_identification.hpp"
#include "sim/theory/steady_state.hpp"
#include "sim/theory/theorems.hpp"

namespace meshgrad {

std::vector<theory::Bound> find_theorem_bounds(const Scenario& scenario,
                                               const AlgorithmInstance& instance) try {
  using namespace theory;
  constexpr int kMaxAgents = 1024;  // for more, computing λ can take longer than a short run
  const int agent_count = scenario.topology.agent_count();
  if (agent_count > kMaxAgents || instance.is_tuned()) return {};
  // An estimated variance is not an upper bound. The cheapest checks come first.
  if (identify_method(instance) != Method::gt_dsgd || !has_exact_gradients(scenario)) return {};
  require_gt_dsgd(scenario, instance);
  // Every theorem requires α L <= 1/2.
  const double smoothness = *scenario.problem.cost().get_smoothness();
  if (*instance.compiled.evaluate_step(0) * smoothness > 0.51) return {};
  const GtDsgdTheorems theorems(compute_problem_constants(scenario), agent_count,
                                scenario.topology.get_lambda());
  std::vector<Bound> bounds;
  for (const Theorem& theorem : theorems.evaluate_theorems(fit_step_schedule(*instance.as_rule())))
    bounds.append_range(theorem.bounds);
  return bounds;
} catch (const theory::AssumptionViolation&) {
  return {};
}

Prediction predict_msd(const Scenario& scenario, const AlgorithmInstance& instance) {
  constexpr theory::SolverLimits kLimits{.max_size = 200, .max_iterations = 5000};
  const auto msd = theory::compute_steady_msd(scenario, instance, kLimits);
  if (msd) return {*msd};
  return {std::nullopt, msd.error().code == theory::Violation::system_too_large &&
                            scenario.log.metrics[Metric::msd]};
}

}  // namespace meshgrad
