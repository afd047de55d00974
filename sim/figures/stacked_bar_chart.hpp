#pragma once

#include <string>
#include <vector>

namespace meshgrad {

/// Horizontal bars of durations on a common scale, each with up to five segments.
struct StackedBarChart {
  struct Bar {
    std::string name;
    std::vector<double> seconds;  ///< per segment
  };

  std::string to_svg() const;

  std::string title;
  std::vector<std::string> segment_names;
  std::vector<Bar> bars{};
};

}  // namespace meshgrad
