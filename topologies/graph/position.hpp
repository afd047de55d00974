#pragma once

#include <array>
#include <optional>
#include <vector>

namespace meshgrad {

/// Planar coordinates, or longitude (x) and latitude (y) in degrees.
struct Position {
  double x = 0;
  double y = 0;
};

/// Coordinates of a graph's nodes: longitude and latitude if `geographic`, otherwise planar.
struct NodePositions {
  std::vector<std::optional<Position>> by_node{};  ///< one element per node, or empty
  bool geographic = false;
};

/// Mean radius in meters.
inline constexpr double kEarthRadius = 6'371'000;

/// Whether the latitude is in [-90, 90] and the longitude in [-180, 180] or [0, 360].
bool is_valid_lon_lat(Position position);
/// Converts longitude and latitude to a point on the unit sphere.
std::array<double, 3> to_unit_vector(Position position);
/// Returns the great-circle distance in meters.
double compute_great_circle_distance(Position a, Position b);

}  // namespace meshgrad
