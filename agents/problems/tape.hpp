#pragma once

#include <functional>
#include <map>
#include <optional>
#include <tuple>

#include "agents/language/expression.hpp"
#include "agents/language/functions.hpp"

namespace meshgrad {

/// Reverse-mode autodiff tape: an expression and its gradient as a list of element-wise operations.
class Tape {
 public:
  /// Index of a value on the tape. The inputs occupy the first slots, in order.
  using Slot = int;
  using NameResolver = std::function<Slot(const Expression& name)>;

  /// Number of inputs evaluated per pass. The lanes of slot s start at s * kLaneCount.
  static constexpr std::size_t kLaneCount = 64;

  explicit Tape(int input_count) : steps_(input_count) {}

  Slot record_constant(double value);
  Slot record_expression(const Expression& expression, const NameResolver& resolve_name);
  /// Records the derivatives of `result` with respect to the first `variable_count` inputs.
  std::vector<Slot> differentiate(Slot result, int variable_count);
  /// Returns the polynomial degree of `result` in inputs [first, last), or infinity if it is not a
  /// polynomial. Terms that cancel are still counted.
  double compute_degree(Slot result, int first, int last) const {
    return compute_degrees(result, first, last).back();
  }

  std::size_t slot_count() const { return steps_.size(); }
  /// Computes the first `count` lanes of every slot from the input slots.
  void evaluate(double* lanes, std::size_t count) const;

 private:
  struct Step {
    const ElementwiseFunction* function = nullptr;
    Slot a = 0;
    Slot b = 0;
    std::optional<double> constant{};
  };

  Slot record_call(std::string_view name, Slot a, Slot b);
  /// Returns u if `sum` has the form 1 + exp(u).
  std::optional<Slot> match_one_plus_exp(Slot sum) const;
  std::vector<double> compute_degrees(Slot result, int first, int last) const;

  std::vector<Step> steps_;
  std::map<std::tuple<std::string_view, Slot, Slot>, Slot> call_slots_;
  std::map<double, Slot> constant_slots_;
};

}  // namespace meshgrad
