#pragma once

#include <array>
#include <string>
#include <vector>

#include "topologies/topology.hpp"

namespace meshgrad {

/// Node positions of a topology in the unit square, with y pointing down.
struct GraphDrawing {
  /// False if the graph has too many nodes or edges to be legible.
  static bool can_draw(const Topology& topology);
  /// Uses the topology's node positions if most nodes have one, a circle if the graph is circulant
  /// or a path, a hub layout for a star, and otherwise stress majorization on hop distances.
  static GraphDrawing from_topology(const Topology& topology);

  std::string to_svg(std::string_view title) const;

  std::vector<std::array<double, 2>> positions;
  std::vector<std::string> names;
  std::vector<std::array<int, 2>> edges;  ///< an undirected edge is listed once
  bool is_directed;
};

}  // namespace meshgrad
