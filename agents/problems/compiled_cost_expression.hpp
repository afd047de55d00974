#pragma once

#include "agents/problems/mean_quadrature.hpp"
#include "agents/problems/problem_options.hpp"
#include "agents/problems/tape.hpp"

namespace meshgrad {

/// Returns the largest index of the variables x1, x2, ... in `cost`, or 1 if it has none.
int find_formula_dimension(const Expression& cost);

/// A compiled `formula` cost. The tape's inputs are the entries of x, then `parameters`.
struct CompiledCostExpression {
  CompiledCostExpression(const FormulaOptions& options, int agent_count);

  /// Subexpressions that depend on the agent but not on x, such as `a` or `cos(i)`.
  AgentParameters parameters;
  int dimension;
  Tape tape{0};
  Tape::Slot value_slot;
  std::vector<Tape::Slot> gradient_slots;
};

}  // namespace meshgrad
