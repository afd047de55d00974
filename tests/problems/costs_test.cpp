#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "tests/problems/problem_helpers.hpp"

namespace meshgrad::testing {
namespace {

double compute_column_mean(const std::vector<double>& rows, std::size_t p, std::size_t d) {
  double sum = 0;
  for (std::size_t i = d; i < rows.size(); i += p) sum += rows[i];
  return sum * static_cast<double>(p) / static_cast<double>(rows.size());
}

/// Returns problem configs that cover every kind and its code paths.
std::vector<std::string> make_cost_configs(const TemporaryDirectory& directory) {
  const std::string dense = directory.write_file("dense", make_random_libsvm(303, 3, 3));
  const std::string sparse = directory.write_file("sparse", make_random_libsvm(103, 6, 4, 0.1));
  const std::string l2 = ", regularizer: {kind: l2, weight: 0.01}}";
  const std::string nonconvex = ", regularizer: {kind: nonconvex, weight: 0.3}}";
  return {"{kind: quadratic, dimension: 3}",
          "{kind: pl_synthetic}",
          "{kind: logistic, dimension: 3, rows: 103" + nonconvex,
          "{kind: logistic, dimension: 3, standardize: true" + l2,
          "{kind: least_squares, dimension: 3, batch: 2}",
          "{kind: least_squares, data: " + dense + "}",
          "{kind: least_squares, batch: 3, data: " + sparse + nonconvex,
          "{kind: softmax, partition: dirichlet, data: " + dense + l2,
          "{kind: softmax, batch: 2, data: " + sparse + nonconvex,
          "{kind: mlp, hidden: 9, batch: 13, data: " + dense + l2,
          "{kind: mlp, hidden: 2, intercept: false, data: " + sparse + "}",
          "{kind: formula, cost: (x1 - i)^2 + (x2 - x1)^2 * (1 + i)}",
          "{kind: formula, cost: exp(x1 * i / n) + (x1 - x2)^4 + (x2 - 1)^2, optimum: 0}",
          "{kind: formula, cost: sin(x) * i + x^2 / 2}"};
}

}  // namespace

TEST_SUITE_BEGIN("problems");

TEST_CASE("the mean gradient is the derivative of the loss, and vanishes at the optimum") {
  const TemporaryDirectory directory;
  for (const std::string& text : make_cost_configs(directory)) {
    for (const int agent_count : {7, 3}) {
      CAPTURE(text);
      const Problem problem = agent_count == 7
                                  ? build_problem(text, 7)
                                  : build_problem(text, 7).restrict_to_agents(std::array{0, 1, 5});
      const Cost& cost = problem.cost();
      const std::size_t p = cost.dimension();
      std::vector<double> x(p);
      for (std::size_t d = 0; d < p; ++d) x[d] = std::cos(2.0 + static_cast<double>(d));
      const DoubleVector gradients = compute_agent_gradients(cost, agent_count, x);
      double norm2 = 0;
      for (std::size_t d = 0; d < p; ++d) {
        std::vector<double> x_plus = x;
        std::vector<double> x_minus = x;
        x_plus[d] += 1e-5;
        x_minus[d] -= 1e-5;
        const double derivative =
            (*evaluate_cost(cost, x_plus).loss - *evaluate_cost(cost, x_minus).loss) / 2e-5;
        CHECK(compute_column_mean(gradients, p, d) ==
              doctest::Approx(derivative).epsilon(1e-7).scale(0.01));
        norm2 += derivative * derivative;
      }
      CHECK(*evaluate_cost(cost, x).grad_norm2 == approx(norm2, 1e-7));
      const bool has_optimum =
          !text.contains("nonconvex") && !text.contains("mlp") && !text.contains("sin(x)");
      REQUIRE((cost.get_optimum() != nullptr) == has_optimum);
      if (const Optimum* optimum = cost.get_optimum()) {
        for (std::size_t d = 0; d < p; ++d) {
          CHECK(std::abs(compute_column_mean(compute_agent_gradients(cost, agent_count, optimum->x),
                                             p, d)) < 1e-13);
        }
        CHECK(*evaluate_cost(cost, optimum->x).loss == doctest::Approx(optimum->value));
      }
    }
  }
}

TEST_CASE("an agent's sampled gradient is unbiased and independent of the agent range") {
  constexpr int kDrawCount = 3000;
  const TemporaryDirectory directory;
  for (const std::string& text : make_cost_configs(directory)) {
    CAPTURE(text);
    const Problem problem = build_problem(text, 3);
    const std::size_t p = problem.dimension();
    const DoubleVector x(3 * p, 0.3);
    DoubleVector combined(3 * p);
    DoubleVector single(p);
    problem.compute_stochastic_gradient({0, 3}, x, CounterRng(2), 5, combined);
    problem.compute_stochastic_gradient({2, 3}, {x.data(), p}, CounterRng(2), 5, single);
    CHECK(single == DoubleVector(combined.end() - p, combined.end()));

    const DoubleVector exact = compute_agent_gradients(problem.cost(), 3, DoubleVector(p, 0.3));
    DoubleVector sums(p);
    DoubleVector squares(p);
    for (int draw = 0; draw < kDrawCount; ++draw) {
      problem.compute_stochastic_gradient({2, 3}, {x.data(), p}, CounterRng(2), draw, single);
      for (std::size_t d = 0; d < p; ++d) {
        const double error = single[d] - exact[2 * p + d];
        sums[d] += error;
        squares[d] += error * error;
      }
    }
    for (std::size_t d = 0; d < p; ++d)
      CHECK(std::abs(sums[d]) <= 4.5 * std::sqrt(squares[d]) + 1e-12);
  }
}

TEST_CASE("evaluating many points equals the mean of single-point evaluations") {
  constexpr int kPointCount = 70;
  const TemporaryDirectory directory;
  for (const std::string& text : make_cost_configs(directory)) {
    CAPTURE(text);
    const Problem problem = build_problem(text, 5);
    const std::size_t p = problem.dimension();
    DoubleVector points(kPointCount * p);
    for (std::size_t i = 0; i < points.size(); ++i) points[i] = CounterRng(4).draw_uniform(i) - 0.5;
    DoubleVector means(3);
    for (auto x = points.begin(); x != points.end(); x += p) {
      const Evaluation result = evaluate_cost(problem.cost(), DoubleVector(x, x + p));
      means[0] += *result.loss / kPointCount;
      means[1] += *result.grad_norm2 / kPointCount;
      means[2] += result.accuracy.value_or(0) / kPointCount;
    }
    const Evaluation combined = evaluate_cost(problem.cost(), points);
    CHECK(*combined.loss == approx(means[0]));
    CHECK(*combined.grad_norm2 == approx(means[1]));
    CHECK(combined.accuracy.value_or(0) == approx(means[2]));
  }
}

TEST_CASE("random quadratics have exactly the configured heterogeneity and curvature spread") {
  for (const auto& [kind, agent_count] :
       {std::pair{"quadratic", 2}, {"quadratic", 64}, {"least_squares", 5}}) {
    const Problem problem = build_problem(
        fmt::format("{{kind: {}, dimension: 3, heterogeneity: 2.5, curvature_spread: 9}}", kind),
        agent_count);
    const std::vector<double> gradients =
        compute_agent_gradients(problem.cost(), agent_count, problem.cost().get_optimum()->x);
    CHECK(std::inner_product(gradients.begin(), gradients.end(), gradients.begin(), 0.0) /
              agent_count ==
          approx(6.25));
    CHECK(*problem.cost().get_smoothness() == approx(1.8));  // from 0.2 to 1.8, with mean 1
    CHECK(std::abs(problem.cost().get_optimum()->x[0]) >= 1);
  }
}

TEST_CASE("pl_synthetic's default coefficients sum to 0 and none is 0") {
  for (const int agent_count : {2, 3, 16, 17}) {
    const std::vector<double> a =
        compute_agent_gradients(build_problem("{kind: pl_synthetic}", agent_count).cost(),
                                agent_count, {0});  // f_i'(0) = a_i
    CHECK(std::abs(std::accumulate(a.begin(), a.end(), 0.0)) < 1e-14);
    CHECK(std::ranges::all_of(a, [](double coefficient) {
      return std::abs(coefficient) > 0.01 && std::abs(coefficient) <= 1;
    }));
  }
  const double x = 1e6;
  CHECK(compute_agent_gradients(build_problem("{kind: pl_synthetic, a: [1, -1]}", 2).cost(), 2,
                                {x})[0] ==
        approx(2 * x + 3 * std::sin(2 * x) + std::cos(x) - x * std::sin(x)));
  check_error([] { build_problem("{kind: pl_synthetic, a: [1, 2]}", 2); }, errc::invalid_value,
              {"a: ", "\n3"});
}

TEST_CASE("stochastic gradients are unbiased and have the configured noise variance") {
  constexpr int kDrawCount = 20'000;
  const Problem logistic =
      build_problem("{kind: logistic, dimension: 1, samples: 5, batch: 3, intercept: false}", 2);
  const Problem noisy = build_problem("{kind: quadratic, centers: [0, 0], noise: 0.5}", 2);
  const std::vector<double> x{0.3, 0.3};
  std::vector<double> g(2);
  double mean = 0;
  double variance = 0;
  double covariance = 0;
  for (int draw = 0; draw < kDrawCount; ++draw) {
    logistic.compute_stochastic_gradient({0, 2}, x, CounterRng(3), draw, g);
    mean += g[1] / kDrawCount;
    noisy.compute_stochastic_gradient({0, 2}, x, CounterRng(3), draw, g);
    variance += (g[0] - 0.3) * (g[0] - 0.3) / kDrawCount;
    covariance += (g[0] - 0.3) * (g[1] - 0.3) / kDrawCount;
  }
  CHECK(std::abs(mean - compute_agent_gradients(logistic.cost(), 2, {0.3})[1]) < 0.008);
  CHECK(variance == approx(0.25, 0.04));
  CHECK(std::abs(covariance) < 0.008);
}

TEST_CASE("logistic regression on a file matches closed-form values") {
  const TemporaryDirectory directory;
  // The larger label is +1. Agent 0 has one row and agent 1 has two, but equal weight in F.
  const std::string data = directory.write_file("d", "2 1:1\n1 1:2\n2 1:-3\n");
  const std::string keys = "kind: logistic, partition: contiguous, intercept: false, data: " + data;
  const auto loss = [](double margin) { return std::log1p(std::exp(-margin)); };
  const Problem problem = build_problem("{" + keys + ", regularizer: {kind: l2, weight: 0.1}}", 2);
  CHECK(*evaluate_cost(problem.cost(), {1}).loss ==
        approx((loss(1) + (loss(-2) + loss(-3)) / 2) / 2 + 0.05));
  CHECK(*evaluate_cost(problem.cost(), {1}).accuracy == 0.5);
  CHECK(*evaluate_cost(problem.cost(), {1000}).loss == approx(1250 + 5e4));
  CHECK(*problem.cost().get_smoothness() == approx((4 + 9) / 8.0 + 0.1));
  const std::string test = directory.write_file("t", "2 1:1\n2 1:5\n1 1:-1\n1 1:1\n");
  CHECK(
      *evaluate_cost(build_problem("{" + keys + ", test: " + test + "}", 2).cost(), {1}).accuracy ==
      0.75);
  check_error(
      [&] {
        build_problem("{" + keys + ", test: " + directory.write_file("u", "0 1:1\n") + "}", 2);
      },
      errc::invalid_labels, {"/u:1", "\n0\n"});
  check_error([&] { build_problem("{" + keys + "}", 4); }, errc::size_mismatch, {"\n3\n4"});
  check_error([&] { build_problem("{" + keys + ", rows: 4}", 2); }, errc::out_of_range,
              {"rows", "\n4\n3"});
  check_error([&] { build_problem("{" + keys + ", samples: 4}", 2); }, errc::conflicting_keys,
              {"samples", "data"});
  check_error(
      [&] {
        build_problem(
            "{kind: logistic, data: " + directory.write_file("e", "0 1:1\n1 1:1\n2 1:1\n") + "}",
            2);
      },
      errc::invalid_labels, {"/e:3", "0, 1, 2"});
}

TEST_CASE("the logistic loss over many rows is accurate for large and tiny values") {
  const TemporaryDirectory directory;
  std::string rows;
  for (int row = 0; row < 1501; ++row) rows += "1 1:1\n-1 1:-1\n";
  const Problem problem = build_problem(
      "{kind: logistic, intercept: false, data: " + directory.write_file("d", rows) + "}", 1);
  for (const double x : {-30.0, 0.0, 50.0}) {
    CHECK(*evaluate_cost(problem.cost(), {x}).loss == approx(std::log1p(std::exp(-x)), 1e-13));
  }
}

TEST_CASE("streaming least squares has the gradient variance of Gaussian samples") {
  // For θ ~ N(0, I) in p dimensions and e = x − x*, the variance is ((p + 1) ‖e‖² + p σ²)/batch.
  const Problem problem =
      build_problem("{kind: least_squares, dimension: 3, label_noise: 2, batch: 2}", 1);
  CHECK(problem.cost().get_optimum()->value == approx(2));
  CHECK(!problem.cost().is_quadratic());
  CHECK(build_problem("{kind: least_squares, batch: full}", 1).cost().is_quadratic());
  DoubleVector x = problem.cost().get_optimum()->x;
  x[0] += 3;
  DoubleVector g(3);
  double variance = 0;
  constexpr int kDrawCount = 40'000;
  for (int draw = 0; draw < kDrawCount; ++draw) {
    problem.compute_stochastic_gradient({0, 1}, x, CounterRng(3), draw, g);
    variance += ((g[0] - 3) * (g[0] - 3) + g[1] * g[1] + g[2] * g[2]) / kDrawCount;
  }
  CHECK(variance == approx((4 * 9 + 3 * 4) / 2.0, 0.03));
  check_error([] { build_problem("{kind: least_squares, partition: iid}", 2); },
              errc::ineffective_key, {"partition"});
}

TEST_CASE("least squares on a file matches closed-form values") {
  const TemporaryDirectory directory;
  // The line through (−2, 0), (0, 3) and (2, 3) is 2 + 3t/4, with residuals 1/2, −1 and 1/2.
  const std::string keys =
      "{kind: least_squares, data: " + directory.write_file("d.csv", "-2,0\n0,3\n2,3\n");
  const Problem problem = build_problem(keys + ", batch: full}", 3);
  const Cost& cost = problem.cost();
  CHECK(cost.get_optimum()->x[0] == approx(0.75));
  CHECK(cost.get_optimum()->x[1] == approx(2));
  CHECK(cost.get_optimum()->value == approx(0.25));
  CHECK(*cost.get_convexity() == approx(1));  // the Hessian is diag(8/3, 1)
  CHECK(*cost.get_smoothness() == approx(5));
  CHECK(cost.is_quadratic());
  CHECK(!build_problem(keys + "}", 3).cost().is_quadratic());
  CHECK(*evaluate_cost(cost, {0, 0}).loss == approx(3));
  CHECK(!evaluate_cost(cost, {0, 0}).accuracy);

  // The two one-hot features sum to the intercept, so x* is unique only with a regularizer.
  const std::string collinear_config =
      "{kind: least_squares, data: " + directory.write_file("e.csv", "a,1\nb,2\na,4\n");
  CHECK(build_problem(collinear_config + "}", 3).cost().get_optimum() == nullptr);
  CHECK(!build_problem(collinear_config + "}", 3).cost().get_convexity());
  CHECK(*build_problem(collinear_config + ", regularizer: {kind: l2, weight: 0.5}}", 3)
             .cost()
             .get_convexity() == approx(0.5));
  check_error([&] { build_problem(collinear_config + ", label: 0}", 3); }, errc::invalid_labels,
              {"e.csv:1", "'a'"});
}

TEST_CASE("softmax and mlp on a file match closed-form values") {
  const TemporaryDirectory directory;
  const std::string keys =
      ", intercept: false, data: " + directory.write_file("d.csv", "1,a\n-1,b\n2,c\n");
  const Problem softmax = build_problem("{kind: softmax" + keys + "}", 3);
  CHECK(*evaluate_cost(softmax.cost(), {0, 0, 0}).loss == approx(std::log(3)));
  CHECK(*evaluate_cost(softmax.cost(), {0, 0, 0}).accuracy == approx(1.0 / 3));
  const auto log_sum_exp = [](double t) { return std::log(std::exp(t) + std::exp(-t) + 1); };
  CHECK(*evaluate_cost(softmax.cost(), {1, -1, 0}).loss ==
        approx((2 * (log_sum_exp(1) - 1) + log_sum_exp(2)) / 3));
  CHECK(*evaluate_cost(softmax.cost(), {1000, -1000, 0}).loss == approx(2000.0 / 3));
  CHECK(*evaluate_cost(softmax.cost(), {1, -1, 0}).accuracy == approx(2.0 / 3));
  CHECK(*softmax.cost().get_smoothness() == approx(2));
  const Problem with_test_set = build_problem(
      "{kind: softmax" + keys + ", test: " + directory.write_file("t.csv", "3,a\n3,b\n") + "}", 3);
  CHECK(*evaluate_cost(with_test_set.cost(), {1, -1, 0}).accuracy == 0.5);

  // One unit h = sigmoid(2t) gives the scores (h, −h, 0) + (1, 1, 1).
  const Problem mlp = build_problem("{kind: mlp, hidden: 1" + keys + "}", 3);
  const auto h = [](double t) { return 1 / (1 + std::exp(-2 * t)); };
  CHECK(*evaluate_cost(mlp.cost(), {2, 1, -1, 0, 1, 1, 1}).loss ==
        approx((log_sum_exp(h(1)) - h(1) + log_sum_exp(h(-1)) + h(-1) + log_sum_exp(h(2))) / 3));
  CHECK(mlp.x0()[0] != 0);
  CHECK(!mlp.cost().get_smoothness());
  CHECK(build_problem("{kind: mlp, regularizer: {kind: l2, weight: 1}" + keys + "}", 3)
            .cost()
            .get_optimum() == nullptr);
  CHECK(build_problem("{kind: mlp" + keys + "}", 3).dimension() == 64 + 65 * 3);

  check_error(
      [&] {
        build_problem(
            "{kind: mlp, data: " + directory.write_file("e.csv", "1,1\n2,2\n3,2.5\n") + "}", 3);
      },
      errc::invalid_labels, {"e.csv:3", "2.5"});
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
