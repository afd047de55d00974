#pragma once

#include <span>
#include <string>

#include "sim/engine/compiled_algorithm.hpp"
#include "sim/scenario/hyperparameter.hpp"

namespace meshgrad {

/// One entry of `algorithms`, not yet bound to a topology or problem.
class Algorithm {
 public:
  /// Until it is tuned, a hyperparameter has its `start` value, or 1.
  const AlgorithmOptions& options() const { return options_; }
  const std::string& label() const { return options_.label; }
  /// The step size as written or as tuned, for display; empty if there is none.
  const std::string& step_text() const { return step_text_; }
  const std::vector<Hyperparameter>& hyperparameters() const { return hyperparameters_; }
  /// Exactly one of these is null.
  const Rule* as_rule() const { return std::get_if<Rule>(&definition_); }
  const AsyncMethod* as_async_method() const { return std::get_if<AsyncMethod>(&definition_); }

  /// Returns a copy with the hyperparameters fixed to `values`.
  Algorithm with_hyperparameters(std::span<const double> values) const;
  /// Returns a copy whose step, which must exist, is the constant `step`.
  Algorithm with_step(double step) const;

  CompiledAlgorithm compile(const Topology& topology, const Problem& problem,
                            std::optional<std::int64_t> max_iterations) const {
    return {definition_, options_, topology, problem, max_iterations};
  }

 private:
  friend Algorithm parse_algorithm(ConfigNode& entry, std::span<const AsyncMethod> async_methods);
  void set_hyperparameter(const std::string& name, double value);

  AlgorithmDefinition definition_;
  AlgorithmOptions options_;
  std::string step_text_;
  std::vector<Hyperparameter> hyperparameters_;
};

const SectionSchema& get_algorithm_schema();
/// Inserts the label, the referenced rule and the defaults of tuning into `entry`.
Algorithm parse_algorithm(ConfigNode& entry, std::span<const AsyncMethod> async_methods);

/// Parses and validates a built-in rule. The result is cached.
ConfigNode read_builtin_rule(const BuiltinRule& rule);
/// Returns the values that `kind` accepts: the built-in rules, then `async_methods`.
std::vector<std::string> get_algorithm_names(
    std::span<const AsyncMethod> async_methods = make_builtin_async_methods());

}  // namespace meshgrad
