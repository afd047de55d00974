#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "agents/language/functions.hpp"
#include "sim/core/random.hpp"

namespace meshgrad {

/// Index of a value in a UniformTable.
using UniformId = int;

/// Scalars that are equal on all agents in an iteration: constants, k, coins and functions of them,
/// such as the step size. Identical expressions share one id, and constant ones are folded.
class UniformTable {
 public:
  UniformId add_constant(double value);
  /// k, counted from the start of the run or, if `since_restart`, from the last restart by a crash.
  UniformId add_iteration(bool since_restart);
  /// A Bernoulli variable. Each `site` has an independent random substream.
  UniformId add_coin(UniformId probability, int site);
  UniformId add_call(const ElementwiseFunction& function, UniformId a, UniformId b);

  std::optional<double> get_constant(UniformId index) const;

  /// Evaluates all entries at iteration `k`. `coin_rng` is the trial's substream for coins.
  std::vector<double> evaluate_at(std::int64_t k, CounterRng coin_rng,
                                  std::int64_t restart = 0) const;
  /// Re-evaluates the non-constant entries of `values` at iteration `k`.
  void update_values(std::span<double> values, std::int64_t k, CounterRng coin_rng,
                     std::int64_t restart = 0) const;

 private:
  enum class Kind { constant, iteration, coin, function };
  struct Node {
    auto operator<=>(const Node&) const = default;

    Kind kind;
    std::uint64_t value_bits = 0;  ///< of a constant; bits order NaN and tell 0 from -0
    const ElementwiseFunction* function = nullptr;
    UniformId a = 0;
    int b = 0;  ///< a function's second argument, a coin's site, or since_restart
  };

  UniformId intern_node(const Node& node);

  std::vector<Node> nodes_;
  std::vector<UniformId> varying_ids_;
  std::map<Node, UniformId> node_ids_;
};

}  // namespace meshgrad
