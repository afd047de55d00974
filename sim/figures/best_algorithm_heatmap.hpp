#pragma once

#include <string>
#include <vector>

namespace meshgrad {

/// A categorical heat map of the best algorithm at each sweep point. The leading axes form the
/// rows and the others the columns, so tiles are in row-major order of the point index.
class BestAlgorithmHeatmap {
 public:
  struct Axis {
    std::string name;
    std::vector<std::string> labels;
  };
  /// Tile geometry in pixels.
  struct Grid {
    double left;
    double top;
    double tile_width;
    double tile_height;
    int row_count;
    int column_count;
  };
  static constexpr int kNoWinner = -1;

  /// `winners` holds, per sweep point, an index into `names` or kNoWinner.
  BestAlgorithmHeatmap(std::vector<Axis> axes, std::vector<std::string> names,
                       std::vector<int> winners);

  const Grid& grid() const { return grid_; }
  std::string to_svg() const;

 private:
  class Renderer;

  std::vector<Axis> row_axes_;
  std::vector<Axis> column_axes_;
  std::vector<std::string> names_;
  std::vector<int> winners_;
  Grid grid_{};
};

}  // namespace meshgrad
