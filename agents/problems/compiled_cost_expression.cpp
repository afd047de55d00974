#include "agents/problems/compiled_cost_expression.hpp"

#include <algorithm>
#include <numbers>
#include <ranges>

namespace meshgrad {
namespace {

constexpr int kMaxVariableCount = 1000;

/// Returns 3 for "x3", and nullopt for a name of any other form.
std::optional<double> parse_variable_index(std::string_view name) {
  if (!name.starts_with('x') || name.find_first_not_of("0123456789", 1) != std::string::npos) {
    return std::nullopt;
  }
  return parse_decimal(name.substr(1));
}

int find_max_variable_index(const Expression& formula, bool has_bare_x) {
  int max_index = 1;
  for (const Expression& argument : formula.arguments) {
    max_index = std::max(max_index, find_max_variable_index(argument, has_bare_x));
  }
  const auto index = parse_variable_index(formula.name);
  if (!index || formula.kind != Expression::Kind::name) return max_index;
  if (has_bare_x) {
    throw formula.make_error(errc::invalid_value,
                             "'{}' cannot be combined with 'x'. Use either x, or x1, x2, ...",
                             formula.name);
  }
  if (*index < 1 || *index > kMaxVariableCount) {
    throw formula.make_error(errc::out_of_range, "found '{}'; expected a variable from x1 to x{}.",
                             formula.name, kMaxVariableCount);
  }
  return static_cast<int>(*index);
}

bool uses_variable(const Expression& formula) {
  if (formula.kind == Expression::Kind::name) {
    return formula.name == "x" || parse_variable_index(formula.name);
  }
  return std::ranges::any_of(formula.arguments, uses_variable);
}

/// Symbol table of the names that are not variables.
class ConstantTable {
 public:
  ConstantTable(const FormulaOptions& options, int agent_count)
      : agent_count_(agent_count),
        variable_name_(options.cost.reads_variable("x") ? "x" : "x1"),
        uniforms_{{"n", agent_count}, {"pi", std::numbers::pi}} {
    for (const auto& [name, parameter] : options.parameters) {
      if (!is_rule_identifier(name) || name == "x" || parse_variable_index(name)) {
        throw InputError(errc::invalid_value, parameter.location,
                         "{} is not a valid parameter name. Use an identifier such as a or c1.",
                         quote_text(name));
      }
      if (parameter.is_scalar) {
        uniforms_[name] = parameter.values.front();
      } else {
        agent_values_[name] = parameter.expand(agent_count, "agent");
      }
    }
    if (options.cost.reads_variable("i") && !uniforms_.contains("i") &&
        !agent_values_.contains("i")) {
      agent_values_["i"].assign_range(std::views::iota(0, agent_count));
    }
  }

  /// Precomputes the maximal subexpressions that depend on the agent but not on x. Each is stored
  /// in `columns` and replaced by a reference to its index, such as #0.
  void hoist_agent_terms(Expression& formula, AgentParameters& columns) const {
    if (uses_variable(formula)) {
      for (Expression& argument : formula.arguments) hoist_agent_terms(argument, columns);
      return;
    }
    std::vector<std::string_view> names;
    for (const std::string_view name : std::views::keys(agent_values_)) {
      if (formula.reads_variable(name)) names.push_back(name);
    }
    if (names.empty()) return;
    std::vector<double> column = evaluate_per_agent(formula, names);
    const auto index = std::ranges::find(columns, column) - columns.begin();
    if (index == std::ssize(columns)) columns.push_back(std::move(column));
    formula.kind = Expression::Kind::name;
    formula.name = fmt::format("#{}", index);
    formula.arguments.clear();
  }

  double get_uniform_value(const Expression& symbol) const {
    if (const auto it = uniforms_.find(symbol.name); it != uniforms_.end()) return it->second;
    std::vector<std::string_view> names{variable_name_, "i"};
    names.append_range(std::views::keys(agent_values_));
    names.append_range(std::views::keys(uniforms_));
    throw symbol.make_error(errc::unknown_name,
                            "unknown name '{}'. Define it under 'parameters'. {}", symbol.name,
                            format_suggestion(symbol.name, names));
  }

 private:
  std::vector<double> evaluate_per_agent(const Expression& formula,
                                         std::span<const std::string_view> names) const {
    Tape tape(static_cast<int>(names.size()));
    const Tape::Slot result = tape.record_expression(formula, [&](const Expression& symbol) {
      const auto it = std::ranges::find(names, symbol.name);
      return it != names.end() ? static_cast<Tape::Slot>(it - names.begin())
                               : tape.record_constant(get_uniform_value(symbol));
    });
    std::vector<double> lanes(tape.slot_count() * Tape::kLaneCount);
    std::vector<double> values(agent_count_);
    for (std::size_t first = 0; first < agent_count_; first += Tape::kLaneCount) {
      const std::size_t count = std::min(Tape::kLaneCount, agent_count_ - first);
      for (std::size_t input = 0; input < names.size(); ++input) {
        std::copy_n(&agent_values_.at(names[input])[first], count,
                    &lanes[input * Tape::kLaneCount]);
      }
      tape.evaluate(lanes.data(), count);
      std::copy_n(&lanes[result * Tape::kLaneCount], count, &values[first]);
    }
    return values;
  }

  std::size_t agent_count_;
  std::string_view variable_name_;
  std::map<std::string_view, double> uniforms_;
  std::map<std::string_view, std::vector<double>> agent_values_;
};

}  // namespace

int find_formula_dimension(const Expression& cost) {
  return find_max_variable_index(cost, cost.reads_variable("x"));
}

CompiledCostExpression::CompiledCostExpression(const FormulaOptions& options, int agent_count)
    : dimension(options.dimension) {
  Expression formula = options.cost;
  const ConstantTable constants(options, agent_count);
  constants.hoist_agent_terms(formula, parameters);

  tape = Tape(dimension + static_cast<int>(parameters.size()));
  value_slot = tape.record_expression(formula, [&](const Expression& symbol) -> Tape::Slot {
    if (symbol.name == "x") return 0;
    if (const auto index = parse_variable_index(symbol.name)) return static_cast<int>(*index) - 1;
    if (symbol.name.starts_with('#')) return dimension + std::stoi(symbol.name.substr(1));
    return tape.record_constant(constants.get_uniform_value(symbol));
  });
  if (tape.compute_degree(value_slot, 0, dimension) == 0) {
    throw formula.make_error(errc::invalid_value,
                             "the cost does not depend on x. Write it in x, or in x1, x2, ...");
  }
  gradient_slots = tape.differentiate(value_slot, dimension);
}

}  // namespace meshgrad
