#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>
#include <ranges>

#include "sim/figures/graph_drawing.hpp"
#include "topologies/graph/graph_algorithms.hpp"

namespace meshgrad {
namespace {

using Points = std::vector<std::complex<double>>;
/// All-pairs hop distances; 0 for unreachable pairs.
using HopMatrix = std::vector<std::vector<int>>;

/// Places agent 0 at the top and the others clockwise.
Points make_circle_layout(int count) {
  Points points;
  for (int i = 0; i < count; ++i) {
    points.push_back(std::polar(1.0, std::numbers::pi * (2.0 * i / count - 0.5)));
  }
  return points;
}

/// True if every link between non-consecutive agents is preserved by the rotation i -> i + 1.
bool is_circulant_or_path(const CsrAdjacency& adjacency) {
  const int n = adjacency.agent_count();
  return std::ranges::all_of(to_edge_list(adjacency, true).edges, [&](std::pair<int, int> link) {
    const auto [from, to] = link;
    return std::abs(from - to) == 1 || adjacency.find_link((from + 1) % n, (to + 1) % n) >= 0;
  });
}

/// An untangled initial layout. A node's x is the difference of its distances to the two ends of a
/// long path, and its y is the same for a second path that crosses the first.
Points make_initial_layout(const HopMatrix& hops) {
  const auto n = static_cast<int>(hops.size());
  const auto find_farthest = [&](const auto& distance) {
    return std::ranges::max(std::views::iota(0, n), {}, distance);
  };
  const int a = find_farthest([&](int i) { return hops[0][i]; });
  const int b = find_farthest([&](int i) { return hops[a][i]; });
  const int c = find_farthest([&](int i) { return hops[a][i] * hops[b][i] - 1e-3 * i; });
  const int d = find_farthest([&](int i) { return hops[c][i] + 1e-3 * hops[a][i] * hops[b][i]; });
  Points points = make_circle_layout(n);  // offsets that separate coincident nodes
  for (int i = 0; i < n; ++i) {
    points[i] = 0.3 * points[i] +
                0.5 * std::complex<double>(hops[a][i] - hops[b][i], hops[c][i] - hops[d][i]);
  }
  return points;
}

/// Stress majorization, one node at a time, with weights 1/hops².
Points make_stress_layout(const CsrAdjacency& adjacency) {
  constexpr int kSweepCount = 60;
  const CsrAdjacency undirected = make_adjacency(to_edge_list(adjacency, false));
  HopMatrix hops(adjacency.agent_count());
  for (int i = 0; i < std::ssize(hops); ++i) hops[i] = compute_hop_distances(undirected, i);
  Points points = make_initial_layout(hops);
  for (int sweep = 0; sweep < kSweepCount; ++sweep) {
    for (std::size_t i = 0; i < points.size(); ++i) {
      std::complex<double> sum;
      double weight_sum = 0;
      for (std::size_t j = 0; j < points.size(); ++j) {
        if (hops[i][j] == 0) continue;
        const double weight = 1.0 / (hops[i][j] * hops[i][j]);
        const std::complex<double> difference = points[i] - points[j];
        sum += weight *
               (points[j] + hops[i][j] / (std::sqrt(std::norm(difference)) + 1e-12) * difference);
        weight_sum += weight;
      }
      if (weight_sum > 0) points[i] = sum / weight_sum;
    }
  }
  // Rotate so that edges from i to i + 1 point right on average, like the rows of a grid.
  std::complex<double> direction;
  for (int i = 0; i + 1 < std::ssize(points); ++i) {
    if (hops[i][i + 1] == 1) direction += points[i + 1] - points[i];
  }
  for (std::complex<double>& point : points) point *= std::polar(1.0, -std::arg(direction));
  return points;
}

Points make_star_layout(int count, int hub) {
  Points points = make_circle_layout(count - 1);
  points.emplace(points.begin() + hub);
  return points;
}

/// A node without a position is placed near the centroid of its neighbors.
Points make_layout_from_positions(const NodePositions& positions, const CsrAdjacency& adjacency) {
  Points points(adjacency.agent_count());
  double mean_latitude = 0;
  double positioned_count = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (!positions.by_node[i]) continue;
    points[i] = {positions.by_node[i]->x, -positions.by_node[i]->y};
    mean_latitude += (positions.by_node[i]->y - mean_latitude) / ++positioned_count;
  }
  const std::complex<double> centroid =
      std::reduce(points.begin(), points.end()) / positioned_count;
  for (int sweep = 0; sweep < 50; ++sweep) {
    for (int i = 0; i < adjacency.agent_count(); ++i) {
      if (positions.by_node[i]) continue;
      std::complex<double> sum = 0.1 * centroid;
      for (const int sender : adjacency.get_senders(i)) sum += points[sender];
      for (const int receiver : adjacency.get_receivers(i)) sum += points[receiver];
      points[i] = sum / (0.1 + (adjacency.in_degree(i) + adjacency.out_degree(i)));
    }
  }
  const double x_scale =
      positions.geographic ? std::cos(mean_latitude * std::numbers::pi / 180) : 1;
  for (std::complex<double>& point : points) point.real(point.real() * x_scale);
  return points;
}

Points compute_layout(const Topology& topology) {
  const CsrAdjacency& adjacency = topology.adjacency();
  const int n = adjacency.agent_count();
  const NodePositions& positions = topology.positions();
  if (2 * std::ranges::count_if(positions.by_node, [](auto node) { return node.has_value(); }) >
      n) {
    return make_layout_from_positions(positions, adjacency);
  }
  if (is_circulant_or_path(adjacency)) return make_circle_layout(n);
  for (int hub = 0; hub < n && topology.edge_count() == n - 1; ++hub) {
    if (adjacency.out_degree(hub) == n - 1) return make_star_layout(n, hub);
  }
  return make_stress_layout(adjacency);
}

}  // namespace

bool GraphDrawing::can_draw(const Topology& topology) {
  return topology.agent_count() <= 500 && topology.edge_count() <= 2500;
}

GraphDrawing GraphDrawing::from_topology(const Topology& topology) {
  const Points points = compute_layout(topology);
  std::complex<double> lower = points[0];
  std::complex<double> upper = points[0];
  for (const std::complex<double> point : points) {
    lower = {std::min(lower.real(), point.real()), std::min(lower.imag(), point.imag())};
    upper = {std::max(upper.real(), point.real()), std::max(upper.imag(), point.imag())};
  }
  const double extent = std::max({(upper - lower).real(), (upper - lower).imag(), 1e-9});

  GraphDrawing drawing{{}, {}, {}, topology.is_directed()};
  for (int agent = 0; agent < topology.agent_count(); ++agent) {
    const std::complex<double> position = (points[agent] - (lower + upper) / 2.0) / extent;
    drawing.positions.push_back({std::round(1e3 * position.real() + 500) / 1e3,
                                 std::round(1e3 * position.imag() + 500) / 1e3});
    drawing.names.push_back(topology.get_agent_name(agent));
  }
  for (const auto& [from, to] : to_edge_list(topology.adjacency(), true).edges) {
    if (drawing.is_directed || from < to) drawing.edges.push_back({from, to});
  }
  return drawing;
}

}  // namespace meshgrad
