// Ring all-reduce, whose messages go through the network model.
#include <set>

#include "tests/support/simulate.hpp"

namespace meshgrad::testing {
namespace {

RecordedRun simulate_all_reduce(std::vector<std::string> overrides) {
  overrides.insert(overrides.begin(), "algorithms.0.kind=all_reduce_sgd");
  return simulate_with(overrides);
}

}  // namespace

TEST_SUITE_BEGIN("engine");

TEST_CASE("an all-reduce takes 2(n - 1) rounds of one chunk for each agent") {
  for (const char* engine : {"engine=auto", "engine=events"}) {
    for (const int p : {1, 23, 24}) {
      const RecordedRun result =
          simulate_all_reduce({engine, "topology={kind: complete, nodes: 8}", "stop.iterations=3",
                               fmt::format("problem.dimension={}", p),
                               "network={latency: 5ms, uplink: 8kB/s, compute: 100ms}"});
      const int chunk_size = p == 1 ? 1 : 3;
      CHECK(result.counters().round_count == 3 * 14);
      CHECK(result.counters().traffic.message_count == 3 * 14 * 8);
      CHECK(result.counters().traffic.byte_count == 3 * 14 * 8 * 8 * chunk_size);
      CHECK(result.get_seconds() == approx(3 * (0.1 + 14 * (0.005 + 0.001 * chunk_size))));
    }
  }
}

TEST_CASE("an all-reduce gives all agents identical bits, equal to the mean up to rounding") {
  for (const int node_count : {1, 2, 3, 7, 16}) {
    for (const int p : {1, 5, 16, 33}) {
      const std::vector<std::string> overrides{
          fmt::format("topology={{kind: ring, nodes: {}}}", node_count),
          fmt::format("problem={{kind: quadratic, dimension: {}, noise: 1, heterogeneity: {}}}", p,
                      node_count > 1 ? 1 : 0),
          "stop.iterations=10"};
      const RecordedRun actual = simulate_all_reduce(overrides);
      const RecordedRun expected = simulate_with(
          {overrides[0], overrides[1], overrides[2], "algorithms.0.kind=centralized_sgd"});
      CHECK(actual.get_final_metric(Metric::consensus_error) == 0);
      for (int d = 0; d < p; ++d) CHECK(actual.x.back()[d] == approx(expected.x.back()[d], 1e-10));
    }
  }
}

TEST_CASE("an all-reduce retransmits under every recovery policy, while mixes follow the policy") {
  const RecordedRun lossless = simulate_all_reduce({});
  const RecordedRun lossy =
      simulate_all_reduce({"network={latency: 10ms, loss: 10%, timeout: 5ms}"});
  CHECK(lossy.x.back() == lossless.x.back());
  CHECK(lossy.counters().traffic.message_count ==
        lossless.counters().traffic.message_count + lossy.counters().traffic.dropped_count);
  CHECK(lossy.counters().traffic.dropped_count == approx(6000 / 9.0, 0.15));
  const RecordedRun zero_policy =
      simulate_all_reduce({"network={latency: 10ms, loss: 10%, timeout: 5ms, recovery: zero}"});
  CHECK(zero_policy.x.back() == lossless.x.back());
  CHECK(zero_policy.counters().time == lossy.counters().time);
  CHECK_FALSE(zero_policy.summary.can_be_biased);

  const RecordedRun combined =
      simulate_with({"algorithms={update: x = ring_average(mix(x))}",
                     "network={latency: 10ms, timeout: 5ms, recovery: own, "
                     "links: [{from: 0, to: 1, loss: 50%}]}"});
  CHECK(combined.counters().late_count ==
        1200 - combined.counters().traffic.permanently_lost_count);
  CHECK(combined.counters().traffic.dropped_count >
        5 * combined.counters().traffic.permanently_lost_count);
  CHECK(simulate_all_reduce({"network={loss: 100%, recovery: own}"}).summary.status ==
        RunStatus::stalled);
}

TEST_CASE("a Hamiltonian cycle is found when agent indices do not follow one") {
  for (const char* graph :
       {"grid, rows: 5, columns: 6", "grid, nodes: 400", "torus, nodes: 225",
        "hypercube, nodes: 256", "regular, nodes: 200, degree: 3",
        "erdos_renyi, nodes: 100, probability: 0.15",
        "edges, directed: true, edges: [[0, 1], [0, 3], [3, 1], [1, 4], [4, 2], [2, 0], [1, 2]]"}) {
    INFO(std::string(graph));
    const Scenario scenario(make_scenario_document({fmt::format("topology={{kind: {}}}", graph)}));
    const Ring* ring = scenario.topology.get_ring();
    REQUIRE(ring != nullptr);
    const int n = scenario.topology.agent_count();
    CHECK(std::set(ring->position.begin(), ring->position.end()).size() == ring->position.size());
    for (int agent = 0; agent < n; ++agent) {
      const int next = ring->graph.adjacency.receiver[agent];
      REQUIRE(scenario.topology.adjacency().find_link(agent, next) >= 0);
      REQUIRE(ring->position[next] == (ring->position[agent] + 1) % n);
    }
  }
  CHECK(simulate_all_reduce({"topology={kind: grid, nodes: 16}", "stop.iterations=1000"})
            .get_final_metric(Metric::msd) < 1e-20);
}

TEST_CASE("a graph without a Hamiltonian cycle is rejected, also if a crash produces it") {
  for (const char* graph : {"star, nodes: 6", "path, nodes: 3", "grid, nodes: 9"}) {
    check_scenario_error(
        {fmt::format("topology={{kind: {}}}", graph), "algorithms.0.kind=all_reduce_sgd"},
        errc::unmet_requirement, {"all_reduce_sgd", "Hamiltonian"});
  }
  check_scenario_error({"topology.nodes=70000", "algorithms.0.kind=all_reduce_sgd"},
                       errc::limit_exceeded, {"65536", "70000"});
  const std::string crash = "network={latency: 1ms, faults: [{kind: crash, agent: 2, at: 50ms}]}";
  CHECK(simulate_all_reduce({crash}).has_warning(warning::invalid_survivors, {"Hamiltonian"}));
  CHECK(simulate_all_reduce({crash, "topology.kind=complete", "stop.iterations=1000"})
            .get_final_metric(Metric::msd) < 1e-20);
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
