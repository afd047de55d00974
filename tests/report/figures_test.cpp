#include <cmath>
#include <set>

#include "sim/figures/axis_scale.hpp"
#include "sim/figures/cost_grid.hpp"
#include "sim/figures/graph_drawing.hpp"
#include "sim/figures/series_style.hpp"
#include "tests/support/simulate.hpp"

namespace meshgrad::testing {
namespace {

std::string format_ticks(std::vector<double> values, bool is_log) {
  std::string text;
  const AxisScale scale = AxisScale::from_values(values, is_log, true);
  for (const AxisScale::Tick& tick : scale.ticks()) {
    text += fmt::format("{}{}{} ", tick.label, tick.exponent.empty() ? "" : "^", tick.exponent);
  }
  return text;
}

}  // namespace

TEST_SUITE_BEGIN("report");

TEST_CASE("ticks are round numbers, and unplottable values are ignored") {
  CHECK(format_ticks({0, 0.93}, false) == "0 0.2 0.4 0.6 0.8 1 ");
  CHECK(format_ticks({0, 1.04e7}, false) == "0 2M 4M 6M 8M 10M 12M ");
  CHECK(format_ticks({0, 3e-5, std::nan(""), HUGE_VAL, 0.02}, true) ==
        "10^−5 10^−4 10^−3 10^−2 10^−1 ");
  CHECK(format_ticks({3, 40}, true) == "1 2 5 10 20 50 100 ");
}

TEST_CASE("every axis range has 1 to 12 ticks, all within the range") {
  const std::vector<double> endpoints{0,   5e-324, 1e-300,  1e-17, 0.3, 0.3000001, 1,
                                      1e9, 1e300,  1.7e308, -1e-9, -2,  -1e300};
  for (const bool is_log : {false, true}) {
    for (const double a : endpoints) {
      for (const double b : endpoints) {
        const AxisScale scale = AxisScale::from_values(std::vector{a, b}, is_log, a < b);
        INFO(a, " ", b, " ", is_log);
        CHECK((!scale.ticks().empty() && scale.ticks().size() <= 12));
        for (const AxisScale::Tick& tick : scale.ticks())
          CHECK(std::abs(scale.normalize_value(tick.value) - 0.5) < 0.501);
      }
    }
  }
}

TEST_CASE("30 series have distinct dash and marker combinations") {
  std::set<std::pair<std::string_view, std::string_view>> styles;
  for (std::size_t series = 0; series < 30; ++series)
    styles.emplace(SeriesStyle(series).dashes, SeriesStyle(series).marker);
  CHECK(styles.size() == 30);
}

TEST_CASE("a grid topology is laid out as a grid, and a ring as a circle") {
  const Scenario grid(make_scenario_document({"topology={kind: grid, rows: 4, columns: 6}"}));
  const GraphDrawing drawing = GraphDrawing::from_topology(grid.topology);
  REQUIRE(drawing.edges.size() == 38);
  for (const auto [from, to] : drawing.edges) {
    const double dx = std::abs(drawing.positions[to][0] - drawing.positions[from][0]);
    const double dy = std::abs(drawing.positions[to][1] - drawing.positions[from][1]);
    CHECK((to == from + 1 ? dx : dy) == approx(0.2, 0.15));
    CHECK((to == from + 1 ? dy : dx) < 0.04);
  }
  const Scenario ring(make_scenario_document({"topology={kind: ring, nodes: 8}"}));
  for (const auto [x, y] : GraphDrawing::from_topology(ring.topology).positions)
    CHECK(std::hypot(x - 0.5, y - 0.5) == approx(0.5, 1e-2));
}

TEST_CASE("node names are drawn beside the nodes, and indices inside them") {
  const auto draw_edge = [](const std::string& second_name) {
    return GraphDrawing{{{0, 0}, {1, 1}}, {"0", second_name}, {{0, 1}}, false}.to_svg("g");
  };
  CHECK(draw_edge("Oslo").contains(R"(font-size="10">Oslo<)"));
  CHECK(draw_edge("1").contains(R"(fill="#fff">1<)"));
}

TEST_CASE("CostGrid samples the global cost and stores the local optima") {
  const Scenario scenario(make_scenario_document(
      {"topology={kind: ring, nodes: 2}", "problem={kind: quadratic, centers: [[1, 0], [3, 4]]}"}));
  const CostGrid grid = CostGrid::from_problem(scenario.problem, 2);
  const double step = grid.side_length / (grid.samples_per_side - 1);
  const double x = grid.origin[0] + 7 * step;
  const double y = grid.origin[1] + 2 * step;
  const double expected = ((x - 1) * (x - 1) + y * y + (x - 3) * (x - 3) + (y - 4) * (y - 4)) / 4;
  CHECK(grid.global_cost[2 * grid.samples_per_side + 7] == approx(expected));
  CHECK(grid.local_optima[1] == std::vector<double>{3, 4});
}

TEST_SUITE_END();

}  // namespace meshgrad::testing
