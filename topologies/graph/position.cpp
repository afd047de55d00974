#include "topologies/graph/position.hpp"

#include <cmath>
#include <numbers>

namespace meshgrad {

bool is_valid_lon_lat(Position position) {
  return std::abs(position.y) <= 90 && position.x >= -180 && position.x <= 360;
}

std::array<double, 3> to_unit_vector(Position position) {
  const double longitude = position.x * std::numbers::pi / 180;
  const double latitude = position.y * std::numbers::pi / 180;
  return {std::cos(latitude) * std::cos(longitude), std::cos(latitude) * std::sin(longitude),
          std::sin(latitude)};
}

double compute_great_circle_distance(Position a, Position b) {
  const auto u = to_unit_vector(a);
  const auto v = to_unit_vector(b);
  // Unlike acos(u·v), this form is accurate for both nearby and antipodal points.
  return 2 * kEarthRadius *
         std::atan2(std::hypot(u[0] - v[0], u[1] - v[1], u[2] - v[2]),
                    std::hypot(u[0] + v[0], u[1] + v[1], u[2] + v[2]));
}

}  // namespace meshgrad
