#include "agents/problems/tape.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace meshgrad {
namespace {

/// Partial derivatives of r = f(a, b), as expressions; a subgradient where f is not differentiable.
struct DerivativeRule {
  std::string_view function;
  std::string_view partial_a = "0";
  std::string_view partial_b = "0";
};

constexpr auto kDerivatives = std::to_array<DerivativeRule>({
    {"+", "1", "1"},
    {"-", "1", "-1"},
    {"*", "b", "a"},
    {"/", "1/b", "-r/b"},
    {"%", "1", "-floor(a/b)"},
    {"mod", "1", "-floor(a/b)"},
    {"^", "b*a^(b-1)", "r*log(a)"},
    {"pow", "b*a^(b-1)", "r*log(a)"},
    {"min", "a<=b", "a>b"},
    {"max", "a>=b", "a<b"},
    {"negate", "-1"},
    {"abs", "sign(a)"},
    {"sqrt", "0.5/r"},
    {"exp", "r"},
    {"log", "1/a"},
    {"log2", "1/(a*log(2))"},
    {"log10", "1/(a*log(10))"},
    {"sin", "cos(a)"},
    {"cos", "-sin(a)"},
    {"tan", "1+r^2"},
    {"tanh", "1-r^2"},
    {"sigmoid", "r*sigmoid(-a)"},
    {"softplus", "sigmoid(a)"},
    // Piecewise constant functions.
    {"sign"},
    {"floor"},
    {"ceil"},
    {"<"},
    {"<="},
    {">"},
    {">="},
    {"=="},
    {"!="},
    {"and"},
    {"or"},
    {"not"},
});

const DerivativeRule* find_derivative(std::string_view function) {
  const auto* it = std::ranges::find(kDerivatives, function, &DerivativeRule::function);
  return it == kDerivatives.end() ? nullptr : it;
}

void check_call(const Expression& call) {
  if (find_derivative(call.name) == nullptr) {
    std::vector<std::string_view> names;
    for (const DerivativeRule& rule : kDerivatives) {
      if (is_rule_identifier(rule.function) && rule.function != "negate")
        names.push_back(rule.function);
    }
    throw call.make_error(errc::unknown_name, "unknown function '{}'. {}", call.name,
                          format_suggestion(call.name, names));
  }
  const int arity = find_function(call.name)->arity;
  check_arity(call, arity, arity);
}

}  // namespace

Tape::Slot Tape::record_constant(double value) {
  if (!std::isnan(value)) {
    const auto [it, is_new] = constant_slots_.try_emplace(value, steps_.size());
    if (!is_new) return it->second;
  }
  steps_.push_back({.constant = value});
  return static_cast<Slot>(steps_.size()) - 1;
}

Tape::Slot Tape::record_expression(const Expression& expression, const NameResolver& resolve_name) {
  if (expression.kind == Expression::Kind::number) return record_constant(expression.number);
  if (expression.kind == Expression::Kind::name) return resolve_name(expression);
  check_call(expression);
  const Slot a = record_expression(expression.arguments.front(), resolve_name);
  return record_call(expression.name, a,
                     expression.arguments.size() == 2
                         ? record_expression(expression.arguments[1], resolve_name)
                         : a);
}

Tape::Slot Tape::record_call(std::string_view name, Slot a, Slot b) {
  const ElementwiseFunction& function = *find_function(name == "pow" ? "^" : name);
  const std::optional<double> left = steps_[a].constant;
  const std::optional<double> right = steps_[b].constant;
  if (left && right) return record_constant(function.apply_scalar(*left, *right));
  if (name == "*" && (left == 0.0 || right == 0.0)) return record_constant(0);
  if ((name == "*" && left == 1.0) || (name == "+" && left == 0.0)) return b;
  if (((name == "*" || name == "^") && right == 1.0) || (name == "+" && right == 0.0)) return a;
  // Rewrite as softplus or sigmoid: the literal forms overflow in exp although the result is small.
  if (const auto u = match_one_plus_exp(a); u && name == "log")
    return record_call("softplus", *u, *u);
  if (const auto u = match_one_plus_exp(b); u && name == "/") {
    if (a == record_call("exp", *u, *u)) return record_call("sigmoid", *u, *u);
    const Slot negated = record_call("negate", *u, *u);
    return record_call("*", a, record_call("sigmoid", negated, negated));
  }
  const auto [it, is_new] = call_slots_.try_emplace({function.name, a, b}, steps_.size());
  if (is_new) steps_.push_back({&function, a, b});
  return it->second;
}

std::optional<Tape::Slot> Tape::match_one_plus_exp(Slot sum) const {
  const auto is_call_to = [&](Slot slot, std::string_view name) {
    return steps_[slot].function != nullptr && steps_[slot].function->name == name;
  };
  if (!is_call_to(sum, "+")) return std::nullopt;
  const Step& step = steps_[sum];
  for (const auto& [addend, exponential] : {std::pair(step.a, step.b), {step.b, step.a}}) {
    if (steps_[addend].constant == 1.0 && is_call_to(exponential, "exp"))
      return steps_[exponential].a;
  }
  return std::nullopt;
}

std::vector<Tape::Slot> Tape::differentiate(Slot result, int variable_count) {
  const std::vector<double> slot_degrees = compute_degrees(result, 0, variable_count);
  const Slot zero = record_constant(0);
  std::vector<Slot> adjoints(std::max(result + 1, variable_count), zero);
  adjoints[result] = record_constant(1);
  for (Slot r = result; r >= 0; --r) {
    const Step step = steps_[r];
    if (step.function == nullptr || adjoints[r] == zero) continue;
    const DerivativeRule& derivative = *find_derivative(step.function->name);
    const auto propagate_adjoint = [&](Slot argument, std::string_view rule) {
      if (slot_degrees[argument] == 0) return;
      const Slot partial = record_expression(
          parse_formula(ConfigNode(std::string(rule))), [&](const Expression& symbol) {
            return symbol.name == "a" ? step.a : symbol.name == "b" ? step.b : r;
          });
      adjoints[argument] =
          record_call("+", adjoints[argument], record_call("*", adjoints[r], partial));
    };
    propagate_adjoint(step.a, derivative.partial_a);
    propagate_adjoint(step.b, derivative.partial_b);
  }
  adjoints.resize(variable_count);
  return adjoints;
}

std::vector<double> Tape::compute_degrees(Slot result, int first, int last) const {
  std::vector<double> slot_degrees(result + 1);
  for (Slot slot = 0; slot <= result; ++slot) {
    const Step& step = steps_[slot];
    if (step.function == nullptr) {
      slot_degrees[slot] = slot >= first && slot < last ? 1 : 0;
      continue;
    }
    const std::string_view name = step.function->name;
    const double a = slot_degrees[step.a];
    const double b = slot_degrees[step.b];
    const double power = steps_[step.b].constant.value_or(-1);
    if (a + b == 0 || name == "+" || name == "-" || name == "negate" || (name == "/" && b == 0)) {
      slot_degrees[slot] = std::max(a, b);
    } else if (name == "*") {
      slot_degrees[slot] = a + b;
    } else if (name == "^" && power >= 0 && power == std::floor(power)) {
      slot_degrees[slot] = power == 0 ? 0 : a * power;
    } else {
      slot_degrees[slot] = std::numeric_limits<double>::infinity();
    }
  }
  return slot_degrees;
}

void Tape::evaluate(double* lanes, std::size_t count) const {
  double* out = lanes;
  for (const Step& step : steps_) {
    if (step.constant) std::fill_n(out, count, *step.constant);
    if (step.function != nullptr) {
      step.function->apply_array(lanes + step.a * kLaneCount, lanes + step.b * kLaneCount,
                                 {out, count});
    }
    out += kLaneCount;
  }
}

}  // namespace meshgrad
