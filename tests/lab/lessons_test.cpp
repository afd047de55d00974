// Checks the answer of each lesson, using the overrides that its exercise suggests.
#include <numbers>
#include <numeric>

#include "tests/lab/lab_fixture.hpp"

namespace meshgrad::testing {
namespace {

Json run_lesson(int lesson, const std::string& overrides = "") {
  static Lab lab(std::nullopt);
  return request_replay(lab, fmt::format("lesson: {}, {}", lesson - 1, overrides))["runs"];
}

double get_final_error(const Json& panel) { return decode_values(panel["error"]).back(); }

double compute_steady_error(const Json& panel) {
  const std::vector<double> errors = decode_values(panel["error"]);
  return std::reduce(errors.end() - std::ssize(errors) / 2, errors.end()) /
         (std::ssize(errors) / 2.0);
}

}  // namespace

TEST_SUITE_BEGIN("lab");

TEST_CASE("gossip averaging converges at rate λ and preserves the mean") {
  const Json ring = run_lesson(1)[0];
  const std::vector<double> errors = decode_values(ring["error"]);
  const double lambda = (1 + 2 * std::cos(2 * std::numbers::pi / 8)) / 3;
  CHECK(errors[30] / errors[29] == approx(lambda * lambda, 1e-4));
  CHECK(decode_values(ring["meanX"][0])[30] == approx(decode_values(ring["meanX"][0])[1], 1e-5));
  CHECK(decode_values(run_lesson(1, "graph: {kind: complete, agents: 16}")[0]["error"])[2] < 1e-28);
}

TEST_CASE("DSGD's steady-state error grows with step size and heterogeneity") {
  const Json panels = run_lesson(2);
  CHECK(get_final_error(panels[0]) > 1000 * get_final_error(panels[1]));
  CHECK(get_final_error(run_lesson(2, "panels: [{step: 0.075}]")[0]) <
        get_final_error(panels[0]) / 2);
  CHECK(get_final_error(run_lesson(2, "heterogeneity: 0")[0]) < get_final_error(panels[0]) / 1000);
}

TEST_CASE("the mean tracker equals the mean gradient") {
  const Json panel = run_lesson(3, "noise: 0.3, loss: 0.1")[0];
  CHECK(panel["meanTracker"] == panel["meanTracked"]);
  std::string rule = panel["rule"];
  rule.erase(rule.find(" - g_prev"), 9);
  const Json edited = run_lesson(3, fmt::format("panels: [{{rule: {}}}]", Json(rule).dump()))[0];
  const std::vector<double> x = decode_values(edited["meanX"][0]);
  const double optimum = decode_values(run_lesson(3)[0]["meanX"][0]).back();
  CHECK(*std::max_element(x.begin() + 20, x.end()) > optimum + 1);
  CHECK(*std::min_element(x.begin() + 20, x.end()) < optimum - 1);
}

TEST_CASE("a second round nearly doubles run time only when latency dominates") {
  const auto compute_ratio = [](const Json& panels) {
    return panels[0]["endTime"].get<double>() / panels[1]["endTime"].get<double>();
  };
  CHECK(compute_ratio(run_lesson(4)) == approx(1.85, 0.05));
  CHECK(compute_ratio(run_lesson(4, "latency: {median: 1ms, jitter: 0}, compute: 200ms")) ==
        approx(1, 0.05));
}

TEST_CASE("one lost message biases the consensus unless it is recovered") {
  const Json panels = run_lesson(5);
  CHECK(get_final_error(panels[0]) > 0.1);
  CHECK(decode_values(panels[0]["agents"][0]["x"][0]).back() ==
        approx(decode_values(panels[0]["agents"][2]["x"][0]).back(), 1e-3));
  CHECK(get_final_error(panels[1]) < 1e-5);
  CHECK(run_lesson(5, "graph: {kind: ring, agents: 4}")[0]["error"] == panels[0]["error"]);
  CHECK(get_final_error(run_lesson(5, "panels: [{recovery: retransmit}]")[0]) < 1e-5);
}

TEST_CASE("bias correction raises the error on a complete graph and lowers it on a ring") {
  const auto compute_ratio = [](const std::string& overrides) {
    const Json panels = run_lesson(6, overrides);
    return compute_steady_error(panels[1]) / compute_steady_error(panels[0]);
  };
  CHECK(compute_ratio("") > 2);
  CHECK(compute_ratio("graph: {kind: ring, agents: 8}") < 0.5);
  CHECK(compute_ratio("panels: [{entry: 0, step: 0.05}, {entry: 1, step: 0.05}]") ==
        approx(1, 0.25));
}

TEST_SUITE_END();

}  // namespace meshgrad::testing
