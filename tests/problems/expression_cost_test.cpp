#include <array>
#include <cmath>

#include "agents/language/expression.hpp"
#include "agents/language/functions.hpp"
#include "agents/problems/compiled_cost_expression.hpp"
#include "tests/problems/problem_helpers.hpp"

namespace meshgrad::testing {
namespace {

Problem build_formula(const std::string& cost, const std::string& keys = "", int agent_count = 2) {
  return build_problem(fmt::format("{{kind: formula, cost: '{}', {}}}", cost, keys), agent_count);
}

}  // namespace

TEST_SUITE_BEGIN("problems");

TEST_CASE("the derivative of every built-in function matches finite differences") {
  for (const ElementwiseFunction& function : get_builtin_functions()) {
    std::string call = fmt::format("{}(x1{})", function.name, function.arity == 2 ? ", x2" : "");
    if (!is_rule_identifier(function.name) && function.arity == 2)
      call = fmt::format("x1 {} x2", function.name);
    CAPTURE(call);
    const Problem problem = build_formula(fmt::format("3 * ({}) + x2", call), "x0: 1", 1);
    for (const auto [a, b] : {std::array{1.3, 0.4}, {0.7, 2.1}}) {
      const auto f = function.apply_scalar;
      const DoubleVector gradient = compute_agent_gradients(problem.cost(), 1, {a, b});
      CHECK(*evaluate_cost(problem.cost(), {a, b}).loss == approx(3 * f(a, b) + b));
      CHECK(gradient[0] ==
            doctest::Approx(3 * (f(a + 1e-6, b) - f(a - 1e-6, b)) / 2e-6).epsilon(1e-8));
      CHECK(gradient[1] ==
            doctest::Approx(3 * (f(a, b + 1e-6) - f(a, b - 1e-6)) / 2e-6 + 1).epsilon(1e-8));
    }
  }
}

TEST_CASE("a cost expression matches the equivalent built-in cost") {
  const Problem built_in = build_problem("{kind: pl_synthetic, a: [2, -0.5, -1.5]}", 3);
  const Problem problem =
      build_formula("x^2 + c*sin(x)^2 + a*x*cos(x)", "parameters: {a: [2, -0.5, -1.5], c: 3}", 3);
  for (const double x : {-2.0, 0.0, 0.7}) {
    for (int i = 0; i < 3; ++i) {
      CHECK(compute_agent_gradients(problem.cost(), 3, {x})[i] ==
            approx(compute_agent_gradients(built_in.cost(), 3, {x})[i]));
    }
    CHECK(*evaluate_cost(problem.cost(), {x}).loss ==
          approx(*evaluate_cost(built_in.cost(), {x}).loss));
  }
  CHECK(!problem.cost().is_quadratic());
  CHECK(!problem.cost().get_smoothness());
  CHECK(!problem.cost().get_convexity());
  CHECK(problem.cost().get_optimum() == nullptr);
}

TEST_CASE("the quadrature reproduces the mean cost over all agents") {
  constexpr int kAgentCount = 70;
  using LocalCost = double (*)(double x, double i);
  const std::vector<std::pair<const char*, LocalCost>> costs{
      {"cos(i) * x^4 + sqrt(i) * x",
       [](double x, double i) { return std::cos(i) * std::pow(x, 4) + std::sqrt(i) * x; }},
      {"(sin(x) - i)^2 + (x * cos(i) - i % 3 + 2 * i)^2",
       [](double x, double i) {
         return std::pow(std::sin(x) - i, 2) +
                std::pow(x * std::cos(i) - std::fmod(i, 3) + 2 * i, 2);
       }},
      {"(x - i % 4)^4 + abs(x - (i < 9))",
       [](double x, double i) {
         return std::pow(x - std::fmod(i, 4), 4) + std::abs(x - (i < 9 ? 1 : 0));
       }},
      {"(x - i)^3", [](double x, double i) { return std::pow(x - i, 3); }}};
  for (const auto& cost : costs) {
    CAPTURE(cost.first);
    const auto compute_mean = [&](double x) {
      double sum = 0;
      for (int i = 0; i < kAgentCount; ++i) sum += cost.second(x, i);
      return sum / kAgentCount;
    };
    const Evaluation actual =
        evaluate_cost(build_formula(cost.first, "", kAgentCount).cost(), {0.7});
    CHECK(*actual.loss == approx(compute_mean(0.7), 1e-13));
    CHECK(*actual.grad_norm2 ==
          approx(std::pow((compute_mean(0.7001) - compute_mean(0.6999)) / 2e-4, 2), 1e-6));
  }
}

TEST_CASE("agent-only subexpressions are hoisted, and equal agents share a quadrature point") {
  const auto count_quadrature_points = [](const std::string& cost) {
    const CompiledCostExpression compiled(
        std::get<FormulaOptions>(
            parse_problem(fmt::format("{{kind: formula, cost: '{}'}}", cost)).cost),
        70);
    const int input_count = 1 + static_cast<int>(compiled.parameters.size());
    return MeanQuadrature(compiled.parameters,
                          compiled.tape.compute_degree(compiled.value_slot, 1, input_count))
        .weights.size();
  };
  CHECK(count_quadrature_points("cos(i) * x^4") == 1);
  CHECK(count_quadrature_points("(sin(x) - i)^2") == 2);
  CHECK(count_quadrature_points("abs(x - i % 5) + exp(x * (i % 5))") == 5);
  CHECK(count_quadrature_points("abs(x - i)") == 70);
}

TEST_CASE("a quadratic expression has exact smoothness, convexity and optimum") {
  // The local Hessians are diag(−5, 2) and diag(7, 2), and their mean is diag(1, 2).
  const Problem problem =
      build_formula("h * x1^2 / 2 - x1 + (x2 - c)^2", "parameters: {h: [-5, 7], c: [1, 5]}");
  CHECK(problem.cost().is_quadratic());
  CHECK(*problem.cost().get_smoothness() == approx(7));
  CHECK(*problem.cost().get_convexity() == approx(1));
  CHECK(problem.cost().get_optimum()->x[0] == approx(1));
  CHECK(problem.cost().get_optimum()->x[1] == approx(3));
  CHECK(problem.cost().get_optimum()->value == approx(3.5));
  CHECK(build_formula("(x1 - x2)^2").cost().get_optimum() == nullptr);
  CHECK(*build_formula("-x^2").cost().get_smoothness() == approx(2));
  for (const char* cost : {"x^3", "x1 * x1 * x2", "abs(x)^2", "2^x", "x^2 / (1 + x^2)"}) {
    CHECK(!build_formula(cost).cost().is_quadratic());
  }
}

TEST_CASE("a non-quadratic optimum is found from an initial guess") {
  CHECK(build_formula("exp(x) - a * x", "parameters: {a: [1, 5]}, optimum: 1")
            .cost()
            .get_optimum()
            ->x[0] == approx(std::log(3)));
  check_error([] { build_formula("x^3 + x", "optimum: 0"); }, errc::no_convergence, {"optimum"});
  CHECK(build_formula("cos(x)", "optimum: 0").cost().get_optimum()->value == approx(-1));
}

TEST_CASE("the optimum is a local minimum in the basin of the initial guess") {
  for (const char* cost : {"log(1 + exp(-x))", "1 + exp(-x)"}) {
    check_error([&] { build_formula(cost, "optimum: 0"); }, errc::no_convergence, {"optimum"});
  }
  CHECK(build_formula("(x - i / 4)^2 + abs(x)", "optimum: 0").cost().get_optimum()->x[0] == 0);
  CHECK(build_formula("(1000 * x)^2 + sin(5000 * x)", "optimum: -0.0003")
            .cost()
            .get_optimum()
            ->value < -0.9);
  CHECK(std::abs(build_formula("(x^2 - 1)^2", "optimum: 0").cost().get_optimum()->x[0]) ==
        approx(1, 1e-9));
}

TEST_CASE("softplus and sigmoid expressions do not overflow") {
  const Problem problem =
      build_formula("log(1 + exp(x)) + 2 / (exp(x) + 1) + exp(x) / (1 + exp(x))");
  for (const double x : {-900.0, 900.0}) {
    const Evaluation actual = problem.cost().evaluate({&x, 1}, {.loss = true, .grad_norm2 = true});
    CHECK(actual.loss == (x > 0 ? 901 : 2));
    CHECK(actual.grad_norm2 == (x > 0 ? 1 : 0));
  }
}

TEST_CASE("invalid cost expressions are rejected with specific errors") {
  check_error([] { build_formula("x^2 + b"); }, errc::unknown_name, {"cost", "\nb\n"});
  check_error([] { build_formula("sinn(x)"); }, errc::unknown_name, {"sinn", "'sin'"});
  check_error([] { build_formula("max(x)"); }, errc::size_mismatch, {"max", "\n2\n"});
  check_error([] { build_formula("x + x1"); }, errc::invalid_value, {"\nx1\n"});
  check_error([] { build_formula("x0^2"); }, errc::out_of_range, {"\nx0\n", "1000"});
  check_error([] { build_formula("pi"); }, errc::invalid_value, {"cost"});
  check_error([] { build_formula("x - log(x)"); }, errc::invalid_value, {"cost"});
  check_error([] { build_formula("a * x", "parameters: {a: [1, 2, 3]}"); }, errc::size_mismatch,
              {"parameters.a", "\n3\n2\n"});
  check_error([] { build_formula("x", "parameters: {x2: 1}"); }, errc::invalid_value,
              {"parameters.x2"});
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
