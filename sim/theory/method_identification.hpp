#pragma once

#include "sim/scenario/scenario.hpp"

namespace meshgrad::theory {

/// The methods that the two papers analyze.
enum class Method { other, gt_dsgd, diffusion, exact_diffusion };

/// Identifies the method by its iterates, regardless of the rule's source text or label.
Method identify_method(const AlgorithmInstance& instance);

/// Returns α_k for each k in `iterations`. The rule must have a step.
std::vector<double> evaluate_steps(const CompiledRule& rule,
                                   std::span<const std::int64_t> iterations);

/// Values of k at which rules are checked: all up to 1024, then geometrically spaced up to 10¹².
std::vector<std::int64_t> make_sample_iterations();

}  // namespace meshgrad::theory
