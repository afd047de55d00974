#pragma once

#include <fmt/format.h>

#include "agents/problems/problem.hpp"
#include "agents/problems/problem_options.hpp"
#include "sim/datasets/dataset_cache.hpp"
#include "tests/support/helpers.hpp"

namespace meshgrad::testing {

using DoubleVector = std::vector<double>;

inline ProblemOptions parse_problem(const std::string& text) {
  ConfigNode section = parse_section(text, get_problem_schema());
  return parse_problem_options(section);
}

inline Problem build_problem(const std::string& text, int agent_count) {
  DatasetCache cache;
  return {parse_problem(text), {agent_count, CounterRng(1), cache}};
}

/// Returns LIBSVM rows with cyclic labels. Each feature is present with probability `density`.
inline std::string make_random_libsvm(int row_count, int feature_count, int class_count,
                                      double density = 1) {
  SequentialRng generator(CounterRng(7));
  std::string text;
  for (int row = 0; row < row_count; ++row) {
    text += std::to_string(row % class_count);
    for (int d = 1; d <= feature_count; ++d) {
      if (generator.draw_uniform() < density)
        text += fmt::format(" {}:{:.3f}", d, 2 * generator.draw_uniform() - 1);
    }
    text += '\n';
  }
  return text;
}

/// Returns the exact gradient of every agent at the same point `x`.
inline DoubleVector compute_agent_gradients(const Cost& cost, int agent_count,
                                            const DoubleVector& x) {
  DoubleVector points;
  for (int i = 0; i < agent_count; ++i) points.insert(points.end(), x.begin(), x.end());
  DoubleVector gradients(points.size());
  cost.compute_gradient({0, agent_count}, points, gradients);
  return gradients;
}

inline Evaluation evaluate_cost(const Cost& cost, const DoubleVector& x) {
  return cost.evaluate(x, {true, true, true});
}

}  // namespace meshgrad::testing
