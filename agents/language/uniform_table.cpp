#include "agents/language/uniform_table.hpp"

#include <bit>

namespace meshgrad {

UniformId UniformTable::intern_node(const Node& node) {
  const auto [it, is_new] = node_ids_.try_emplace(node, static_cast<UniformId>(nodes_.size()));
  if (is_new) nodes_.push_back(node);
  if (is_new && node.kind != Kind::constant) varying_ids_.push_back(it->second);
  return it->second;
}

UniformId UniformTable::add_constant(double value) {
  return intern_node({Kind::constant, std::bit_cast<std::uint64_t>(value)});
}

UniformId UniformTable::add_iteration(bool since_restart) {
  return intern_node({.kind = Kind::iteration, .b = since_restart ? 1 : 0});
}

UniformId UniformTable::add_coin(UniformId probability, int site) {
  return intern_node({.kind = Kind::coin, .a = probability, .b = site});
}

UniformId UniformTable::add_call(const ElementwiseFunction& function, UniformId a, UniformId b) {
  const auto left = get_constant(a);
  const auto right = get_constant(b);
  if (left && right) return add_constant(function.apply_scalar(*left, *right));
  if (function.name == "*") {
    // Simplifies multiplication by 0 and 1, which would accumulate in affine coefficients.
    if (left == 0.0 || right == 1.0) return a;
    if (right == 0.0 || left == 1.0) return b;
  }
  return intern_node({.kind = Kind::function, .function = &function, .a = a, .b = b});
}

std::optional<double> UniformTable::get_constant(UniformId index) const {
  if (nodes_[index].kind != Kind::constant) return std::nullopt;
  return std::bit_cast<double>(nodes_[index].value_bits);
}

std::vector<double> UniformTable::evaluate_at(std::int64_t k, CounterRng coin_rng,
                                              std::int64_t restart) const {
  std::vector<double> values;
  values.reserve(nodes_.size());
  for (const Node& node : nodes_) values.push_back(std::bit_cast<double>(node.value_bits));
  update_values(values, k, coin_rng, restart);
  return values;
}

void UniformTable::update_values(std::span<double> values, std::int64_t k, CounterRng coin_rng,
                                 std::int64_t restart) const {
  for (const UniformId index : varying_ids_) {
    const Node& node = nodes_[index];
    if (node.kind == Kind::iteration) {
      values[index] = static_cast<double>(k - node.b * restart);
    } else if (node.kind == Kind::coin) {
      values[index] = coin_rng.fork(node.b).draw_uniform(k) < values[node.a] ? 1 : 0;
    } else {
      values[index] = node.function->apply_scalar(values[node.a], values[node.b]);
    }
  }
}

}  // namespace meshgrad
