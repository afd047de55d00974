#include <algorithm>
#include <bit>

#include "sim/theory/rule_analysis.hpp"

namespace meshgrad::theory {
namespace {

constexpr int kMaxPeriod = 256;
/// Iterations scanned: the minimum, the default if the run length is unknown, and the maximum.
constexpr std::int64_t kMinScanLength = 4 * kMaxPeriod;
constexpr std::int64_t kDefaultScanLength = 1 << 16;
constexpr std::int64_t kMaxScanLength = 1 << 20;

/// Returns the coefficients and offsets of `program` that are not compile-time constants.
std::vector<UniformId> find_varying_uniforms(const Program& program, const UniformTable& uniforms) {
  std::vector<UniformId> ids;
  for (const Phase& phase : program.phases) {
    for (const Instruction& instruction : phase.instructions) {
      if (instruction.operation != Operation::combine) continue;
      ids.push_back(instruction.offset);
      ids.append_range(instruction.coefficients);
    }
  }
  std::erase_if(ids, [&](UniformId id) { return uniforms.get_constant(id).has_value(); });
  return ids;
}

/// Returns a function of k that hashes the iteration's program and coefficients.
auto make_iteration_hasher(const CompiledRule& rule) {
  std::vector<std::vector<UniformId>> varying_uniforms;  // by branch specialization
  for (const auto& branch : rule.specializations())
    varying_uniforms.push_back(find_varying_uniforms(branch.program, rule.uniforms()));
  std::vector<double> values = rule.uniforms().evaluate_at(0, CounterRng(0));
  return [&rule, varying_uniforms, values](std::int64_t k) mutable {
    rule.uniforms().update_values(values, k, CounterRng(0));
    const Program& program = rule.select_program(values);
    std::size_t branch = 0;
    while (&rule.specializations()[branch].program != &program) ++branch;
    CounterRng hash(branch);
    for (const UniformId id : varying_uniforms[branch]) {
      hash = hash.fork(std::bit_cast<std::uint64_t>(values[id] + 0.0));  // -0 becomes 0
    }
    return hash.draw_bits(0);
  };
}

}  // namespace

bool is_iteration_dependent(const CompiledRule& rule) {
  return rule.specializations().size() > 1 ||
         !find_varying_uniforms(rule.specializations()[0].program, rule.uniforms()).empty();
}

Periodicity find_periodicity(const CompiledRule& rule,
                             std::optional<std::int64_t> iteration_count) {
  // Each mix steps through the graph sequence, so all mixes realign after this many periods.
  const auto graph_count = static_cast<int>(rule.topology().get_graph_sequence().size());
  if (!is_iteration_dependent(rule)) return {0, graph_count};
  const bool is_step_varying = rule.step() && !rule.uniforms().get_constant(*rule.step());
  const auto require_periodic = [&](bool is_periodic) {
    require(is_periodic || !is_step_varying, Violation::varying_step, "the step is not constant");
    require(is_periodic, Violation::aperiodic,
            "the rule has no period of at most {} iterations from mid-run on", kMaxPeriod);
  };
  auto get_hash = make_iteration_hasher(rule);
  const std::int64_t end = std::max(iteration_count.value_or(kDefaultScanLength), kMinScanLength);
  std::vector<std::uint64_t> tail;
  for (std::int64_t k = end - 2 * kMaxPeriod; k < end; ++k) tail.push_back(get_hash(k));
  int period = 1;
  while (!std::equal(tail.begin() + period, tail.end(), tail.begin()))
    require_periodic(++period <= kMaxPeriod);

  std::int64_t first = std::min(end, kMaxScanLength);
  while (first > 0 && get_hash(first - 1) == tail[tail.size() - 1 - (end - first) % period])
    --first;
  // A late irregularity may recur with a longer period, or lie beyond the end of the run.
  constexpr std::int64_t kAllowedWarmup = 16;
  const std::int64_t run_length = std::min(iteration_count.value_or(end), kMaxScanLength);
  require_periodic(first <= std::max(kAllowedWarmup, run_length / 2));
  return {first, period * graph_count};
}

}  // namespace meshgrad::theory
