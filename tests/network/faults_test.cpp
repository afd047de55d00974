#include <algorithm>
#include <set>

#include "tests/support/simulate.hpp"

namespace meshgrad::testing {
namespace {

/// Rounds take 10 ms, and the retransmission timeout is 30 ms.
RecordedRun simulate_fault(const std::string& fault, std::vector<std::string> overrides = {},
                           int trial = 0) {
  overrides.insert(overrides.begin(),
                   {"network={latency: 10ms, faults: [" + fault + "]}", "stop.iterations=1500"});
  return simulate_with(overrides, trial);
}

}  // namespace

TEST_SUITE_BEGIN("network");

TEST_CASE("a temporary cut blocks all agents until it ends and changes no iterate") {
  // The message sent at 100 ms is in flight at 105 ms, and is resent at 130, 160, ..., 1,120 ms.
  const RecordedRun result = simulate_fault("{kind: cut, from: 0, to: 1, at: 105ms, for: 1s}");
  CHECK(result.get_seconds() == approx(30 + 1.02));
  CHECK(result.counters().traffic.dropped_count == 2 * 34);
  CHECK(result.x.back() == simulate_fault("").x.back());
  CHECK(simulate_fault("{kind: cut, from: 0, to: 1, directed: true, at: 105ms, for: 1s}")
            .counters()
            .traffic.dropped_count == 34);
}

TEST_CASE("all retransmissions during a 3000 h cut are counted without simulating each") {
  const RecordedRun result = simulate_fault("{kind: cut, from: 0, to: 1, at: 0, for: 3000h}");
  CHECK(result.summary.status == RunStatus::finished);
  CHECK(result.counters().traffic.dropped_count == 2 * 360'000'000);
  CHECK(result.get_seconds() == approx(3000 * 3600 + 30));
}

TEST_CASE("a permanent cut stalls retransmission and is reported under running sums") {
  const std::string cut = "{kind: cut, from: 2, to: 3, at: 25s}";
  const RecordedRun stalled = simulate_fault(cut);
  CHECK(stalled.summary.status == RunStatus::stalled);
  CHECK(stalled.counters().iteration == 1249);
  CHECK(stalled.has_warning(warning::stalled_link, {"from agent 2 to agent 3"}));
  CHECK(simulate_fault(cut, {"network.recovery=running_sum"})
            .has_warning(warning::cut_link, {"from agent 2 to agent 3"}));
}

TEST_CASE("running sums converge to the optimum after a partition ends") {
  const RecordedRun result =
      simulate_fault("{kind: partition, agents: [0, 1, 2], at: 55ms, for: 3s}",
                     {"network.recovery=running_sum", "log={every: 1, trace: true}"});
  CHECK(result.rows[50].metrics[Metric::consensus_error].value() > 1e-3);
  CHECK(result.get_final_metric(Metric::msd) < 1e-20);
  CHECK_FALSE(result.summary.can_be_biased);
  REQUIRE(result.trace.size() == 1500 * 2 * 12);
  for (const Transmission& transmission : result.trace) {
    const bool is_cut = (transmission.sender < 3) != (transmission.receiver < 3) &&
                        transmission.arrival_time >= 55 * kMillisecond &&
                        transmission.start_time < 3055 * kMillisecond;
    REQUIRE((transmission.status == Transmission::DeliveryStatus::lost) == is_cut);
  }
}

TEST_CASE("a paused agent sends no messages and loses none") {
  const RecordedRun result =
      simulate_fault("{kind: pause, agent: 4, at: 105ms, for: 2s}", {"log.trace=true"});
  CHECK(result.get_seconds() == approx(30 + 2.105 - 0.110));
  CHECK(result.counters().traffic.dropped_count == 0);
  CHECK(result.x.back() == simulate_fault("").x.back());
  REQUIRE(result.trace.size() == 1500 * 2 * 12);
  CHECK(std::ranges::none_of(result.trace, [](const Transmission& transmission) {
    return transmission.sender == 4 && transmission.start_time >= 105 * kMillisecond &&
           transmission.start_time < 2105 * kMillisecond;
  }));
}

TEST_CASE("survivors of a crash converge to the optimum of their costs, with a warning") {
  for (const std::string kind : {"gt_dsgd", "nids", "diging", "r_fast", "centralized_sgd"}) {
    CAPTURE(kind);
    const RecordedRun result = simulate_fault(
        "{kind: crash, agent: 5, at: 200ms}, {kind: crash, agent: 0, at: 2s}",
        {"problem={kind: quadratic, centers: [50, 1, 2, 3, 6, 100]}", "network.compute=5ms",
         "stop.iterations=4000", "algorithms.0.kind=" + kind});
    CHECK(result.summary.status == RunStatus::finished);
    REQUIRE(result.summary.last_row.agent_count == 4);
    for (const double x : result.x.back()) CHECK(x == approx(3, 1e-9));
    CHECK(result.get_final_metric(Metric::msd) < 1e-18);
    CHECK(result.has_warning(warning::agents_crashed, {"4"}));
  }
  CHECK(simulate_fault("{kind: crash, agent: 5, at: 1s, regroup: 7s}").get_seconds() == approx(37));
}

TEST_CASE("after a crash, k restarts in the update and continues in the step size") {
  const RecordedRun result = simulate_fault(
      "{kind: crash, agent: 5, at: 95ms}",
      {"stop.iterations=13", "algorithms={step: k, update: \"x = 0 * mix(x) + 100 * step + k\"}"});
  CHECK(result.x.back()[0] == 1202);
}

TEST_CASE("agents stop waiting for an agent when it crashes") {
  const std::string crash = ", {kind: crash, agent: 2, at: 5s}, {kind: crash, agent: 2, at: 6s}";
  const RecordedRun partitioned =
      simulate_fault("{kind: partition, agents: [2], at: 4.005s}" + crash);
  CHECK(partitioned.summary.status == RunStatus::finished);
  CHECK(partitioned.get_seconds() == approx(6 + 26));
  CHECK(simulate_fault("{kind: pause, agent: 2, at: 4.005s, for: 1h}" + crash).get_seconds() < 33);
}

TEST_CASE("agents that run ahead of a paused one stop at the time limit") {
  const RecordedRun result = simulate_fault(
      "{kind: pause, agent: 1, at: 1s, for: 8000h}",
      {"network.sync=local", "network.recovery=own", "network.timeout=30ms", "stop={time: 10s}"});
  CHECK(result.counters().iteration == 50);
}

TEST_CASE("a reconfiguration past the time limit ends the run after one more iteration") {
  for (const std::string engine : {"auto", "events"}) {
    const RecordedRun result = simulate_fault("{kind: crash, agent: 1, at: 1s, regroup: 5s}",
                                              {"stop={time: 2s}", "engine=" + engine});
    CHECK(result.summary.status == RunStatus::finished);
    CHECK(result.get_seconds() == approx(6.02));
  }
}

TEST_CASE("a crash that disconnects the graph or removes the last agent ends the run") {
  const RecordedRun split =
      simulate_fault("{kind: crash, agent: 0, at: 1s}", {"topology.kind=star"});
  CHECK(split.summary.status == RunStatus::stalled);
  CHECK(split.has_warning(warning::disconnected_survivors));
  CHECK(simulate_fault("{kind: crash, agent: 0, at: 0}", {"topology.nodes=1"})
            .has_warning(warning::no_survivors));
}

TEST_CASE("random fault times differ between trials and follow their distribution") {
  const Scenario scenario(make_scenario_document(
      {"network={latency: 10ms, faults: [{kind: pause, agent: 0, at: {kind: uniform, min: 1s, max: "
       "3s}, for: {kind: exponential, mean: 5s}}]}",
       "stop.iterations=200"}));
  constexpr int kTrialCount = 2000;
  std::vector<double> starts;
  std::vector<double> durations;
  for (int trial = 0; trial < kTrialCount; ++trial) {
    const FaultSchedule schedule(scenario.instances[0].network->faults,
                                 scenario.get_trial_rng(trial));
    const auto [fault, start, end] = schedule.intervals().at(0);
    starts.push_back(to_seconds(start));
    durations.push_back(to_seconds(end - start));
  }
  CHECK(std::set(std::from_range, starts).size() == kTrialCount);
  check_distribution(starts, [](double t) { return (t - 1) / 2; });
  check_distribution(durations, [](double t) { return 1 - std::exp(-t / 5); });
  // A run uses its trial's times: 4 s of rounds, plus the pause less at most one 10 ms round.
  for (int trial = 0; trial < 5; ++trial) {
    CHECK(std::abs(simulate(scenario, 0, trial).get_seconds() - 4 - durations[trial]) <= 0.010);
  }
}

TEST_CASE("a fault after the end of the run is reported, and one of an unknown agent is rejected") {
  CHECK(simulate_fault("{kind: pause, agent: 0, at: 1h, for: 1s}")
            .has_warning(warning::unreached_fault));
  check_scenario_error({"network.faults=[{kind: crash, agent: 6, at: 1s}]"}, errc::out_of_range,
                       {"faults.0.agent", "'6'", "5"});
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
