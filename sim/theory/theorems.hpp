// Theorems 1 to 4 and Corollaries 1 and 2 of Xin, Khan and Kar (2021) on GT-DSGD, and the
// first-order MSD of Yuan, Alghunaim, Ying and Sayed.
#pragma once

#include "sim/theory/constants.hpp"
#include "sim/theory/prediction.hpp"

namespace meshgrad::theory {

/// α_k = scale / (k + shift)^exponent. A constant step has exponent 0.
struct StepSchedule {
  double scale;
  double shift = 1;
  double exponent = 0;
};

/// Returns nullopt if the rule's step does not have the form of a StepSchedule.
std::optional<StepSchedule> fit_step_schedule(const CompiledRule& rule);

/// The conditions and conclusions of one theorem for a given problem and step schedule.
struct Theorem {
  /// An inequality on the step or on a parameter of its schedule.
  struct Condition {
    std::string symbol;    ///< as in the paper
    std::string relation;  ///< <=, >= or >
    double limit;
    std::optional<double> value;  ///< nullopt if the step does not have the theorem's form

    bool is_met() const;
  };

  int number;
  std::string step_form;           ///< the step schedule that the theorem requires
  std::string missing_constant{};  ///< required but unknown; if set, later fields are empty
  std::vector<Condition> conditions{};
  /// `bounds` and `path_rate` are set only if the conditions are met.
  std::vector<Bound> bounds{};
  /// Theorem 3: almost surely, the gap is o(k^−r) for every r below this rate.
  std::optional<double> path_rate{};

  bool is_met() const;
};

/// Throws AssumptionViolation unless `instance` is unperturbed GT-DSGD and W meets Assumption 2.
void require_gt_dsgd(const Scenario& scenario, const AlgorithmInstance& instance);

/// The MSD of diffusion or exact diffusion, to first order in a constant step.
Expected<ConstantEstimate> compute_first_order_msd(const Scenario& scenario,
                                                   const AlgorithmInstance& instance);

/// Evaluates the theorems for one problem and one graph.
class GtDsgdTheorems {
 public:
  /// Requires a known L and λ < 1.
  GtDsgdTheorems(const ProblemConstants& constants, int agent_count, double lambda);

  std::vector<Theorem> evaluate_theorems(const std::optional<StepSchedule>& schedule) const;

  /// K_nc and K_PL: orders of the iteration count after which the rate is network-independent.
  double compute_nonconvex_transient() const;
  std::optional<double> compute_pl_transient() const;

 private:
  Theorem evaluate_theorem_1(const std::optional<StepSchedule>& schedule) const;
  Theorem evaluate_theorem_2(const std::optional<StepSchedule>& schedule) const;
  Theorem evaluate_theorem_3(const std::optional<StepSchedule>& schedule) const;
  Theorem evaluate_theorem_4(const std::optional<StepSchedule>& schedule) const;
  /// ᾱ of Theorem 2.
  double compute_step_limit() const;

  double n_;
  double lambda_;
  double gap_;  ///< 1 − λ²
  double l_;
  std::optional<double> mu_;
  double variance_;
  std::optional<double> initial_gap_;
  double initial_gradient_norm2_;
};

}  // namespace meshgrad::theory
