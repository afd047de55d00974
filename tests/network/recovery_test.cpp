#include <cmath>

#include "tests/support/simulate.hpp"

namespace meshgrad::testing {
namespace {

RecordedRun simulate_policy(const std::string& policy, std::vector<std::string> overrides) {
  overrides.insert(overrides.begin(), {"network={latency: 10ms, recovery: " + policy + "}",
                                       "stop.iterations=3000", "algorithms.0.step=0.02"});
  return simulate_with(overrides);
}

}  // namespace

TEST_SUITE_BEGIN("network");

TEST_CASE("one lost y message shifts the limit point by the lost mass") {
  // Agents at 2 and 6 start from 0, so they send y = -2 and -6, then -4 + 0.08 each (x is 0.08).
  // The mean tracker shifts by d = (substitute - lost) / 4, so the limit is x* - d = 4 - d.
  const auto compute_limit = [](const std::string& policy, int iteration) {
    return simulate_policy(
               policy, {"topology.nodes=2", "problem={kind: quadratic, centers: [2, 6]}",
                        fmt::format("network.drop=[{{iteration: {}, vector: y, from: 1, to: 0}}]",
                                    iteration)})
        .x.back()[0];
  };
  CHECK(compute_limit("retransmit", 0) == approx(4));
  CHECK(compute_limit("running_sum", 0) == approx(4, 1e-10));
  CHECK(compute_limit("own", 0) == approx(4 - (-2 + 6) / 4.0));
  CHECK(compute_limit("stale", 0) == approx(4 - (-2 + 6) / 4.0));
  CHECK(compute_limit("zero", 0) == approx(4 - 6 / 4.0));
  CHECK(compute_limit("own", 1) == approx(4));
  CHECK(compute_limit("stale", 1) == approx(4 - (-6 + 3.92) / 4));
  CHECK(compute_limit("zero", 1) == approx(4 - 3.92 / 4));
}

TEST_CASE("with the default policy, loss and jitter do not change the iterates") {
  const std::vector<std::string> noisy{"problem.noise=0.5", "log.every=1"};
  const RecordedRun lossy = simulate_with(
      {noisy[0], noisy[1],
       "network={latency: {kind: exponential, mean: 5ms}, loss: 30%, timeout: 1ms, sync: local}"});
  CHECK(lossy.x == simulate_with(noisy).x);
  CHECK(lossy.counters().traffic.dropped_count > 0);
  CHECK(lossy.summary.warnings.empty());
}

TEST_CASE("running sums keep every tracking rule exact without retransmission") {
  for (
      const std::string rule :
      {"{kind: gt_dsgd, step: 0.02}", "{kind: diging, step: 0.02}", "{kind: next, step: 0.02}",
       "{kind: aug_dgm, step: 0.02}",
       "{step: 0.02, state: {y: 0, h: 0}, tracker: {state: y, tracks: h}, update: "
       R"x("t = y + grad(x) - h\nu = mix(t, 2)\ny = (t + u) / 2\nh = grad(x)\nx = mix(x - step * y)"})x"}) {
    CAPTURE(rule);
    const RecordedRun result = simulate_policy(
        "running_sum",
        {"algorithms=" + rule, "network.loss={kind: gilbert_elliott, to_bad: 0.1, to_good: 0.3}"});
    CHECK(result.get_final_metric(Metric::msd) < 1e-20);
    CHECK(result.counters().traffic.message_count == 12 * result.counters().round_count);
    CHECK_FALSE(result.summary.can_be_biased);
    REQUIRE(result.rows.size() > 100);
    for (const IterationSummary& row : result.rows) {
      REQUIRE(row.metrics[Metric::tracking_drift].value() < 1e-11);
    }
  }
}

TEST_CASE("a result biased by substitution has a warning that names an unbiased policy") {
  for (const std::string policy : {"own", "stale", "zero"}) {
    const RecordedRun result = simulate_policy(policy, {"network.loss=10%"});
    CHECK(result.get_final_metric(Metric::msd) > 1e-6);
    CHECK(result.get_final_metric(Metric::tracking_drift) > 1e-4);
    CHECK(result.summary.can_be_biased);
    CHECK(result.has_warning(warning::substituted_values, {policy, "retransmit or running_sum"}));
    CHECK_FALSE(simulate_policy(policy, {}).summary.can_be_biased);
  }
  for (const std::string kind : {"exact_diffusion", "beer"}) {
    const RecordedRun result =
        simulate_policy("running_sum", {"network.loss=10%", "algorithms.0.kind=" + kind});
    CHECK(result.get_final_metric(Metric::msd) > 1e-6);
    CHECK(result.has_warning(warning::substituted_values, {"running_sum", "retransmit"}));
    CHECK_FALSE(result.has_warning(warning::substituted_values, {"retransmit or running_sum"}));
  }
}

TEST_CASE("recovery `own` is exact under symmetric link failures and symmetric weights") {
  const std::string link_failures = "network.loss={kind: link_failure, probability: 0.2}";
  CHECK(simulate_policy("own", {link_failures, "algorithms.0.kind=dsgd"}).summary.can_be_biased);
  for (const std::string kind : {"gt_dsgd", "diging"}) {
    const RecordedRun result = simulate_policy("own", {link_failures, "algorithms.0.kind=" + kind});
    CHECK(result.get_final_metric(Metric::msd) < 1e-20);
    CHECK_FALSE(result.summary.can_be_biased);
  }
  CHECK(simulate_policy("own", {link_failures, "topology.kind=exponential"}).summary.can_be_biased);
}

TEST_CASE("a link that misses most rounds is reported, even under running sums") {
  const RecordedRun result = simulate_policy(
      "running_sum",
      {"network.timeout=20ms", "network.links=[{from: 4, to: 5, directed: true, latency: 1s}]"});
  CHECK(result.counters().late_count == 6000);
  CHECK(result.summary.can_be_biased);
  CHECK(result.has_warning(warning::starved_link, {"from agent 4 to agent 5"}));
}

TEST_CASE("a link that starves only the tracker is reported") {
  // The straggler's y always misses the deadline, and its x never does.
  const RecordedRun result =
      simulate_policy("running_sum", {"network.timeout=30ms", "network.compute=10ms",
                                      "network.stragglers={agents: [3], slowdown: 10}"});
  CHECK(result.get_final_metric(Metric::msd) > 1e-3);
  CHECK(result.summary.can_be_biased);
  CHECK(result.has_warning(warning::starved_link, {"from agent 3"}));
}

TEST_CASE("running sums protect every mix that feeds the tracker") {
  const RecordedRun result = simulate_policy(
      "running_sum",
      {"network.loss=10%",
       "algorithms={step: 0.02, state: {y: 0, h: 0}, tracker: {state: y, tracks: h}, "
       "update: \"y = mix(y) + mix(grad(x) - h)\\nh = grad(x)\\nx = mix(x - step * y)\"}"});
  CHECK(result.get_final_metric(Metric::msd) < 1e-20);
}

TEST_CASE("a scripted drop that matches no message is reported") {
  const auto simulate_drop = [](const std::string& selector) {
    return simulate_policy("own", {"network.drop={from: 0, to: 1, " + selector + "}"});
  };
  CHECK(simulate_drop("iteration: 3000").has_warning(warning::unmatched_drop));
  CHECK(simulate_drop("iteration: 5, vector: z").has_warning(warning::unmatched_drop));
  CHECK_FALSE(simulate_drop("iteration: 2999, vector: x").has_warning(warning::unmatched_drop));
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
