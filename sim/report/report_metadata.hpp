#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/figures/cost_grid.hpp"
#include "sim/figures/graph_drawing.hpp"
#include "sim/study/study_plan.hpp"

namespace meshgrad {

/// Report inputs that are not in the result tables. Saved with them as setting.json, so that the
/// report can be regenerated without the data set and graph files.
struct ReportMetadata {
  /// Call after the runs finish, because the bounds depend on the tuned hyperparameters.
  static ReportMetadata from_plan(const StudyPlan& plan, const std::filesystem::path& directory);
  static ReportMetadata load_json(const std::filesystem::path& directory);
  void save_json(const std::filesystem::path& directory) const;

  struct GraphInfo {
    int point;  ///< first sweep point with this graph
    std::string caption;
    std::optional<GraphDrawing> drawing;
  };
  /// A theoretical bound on a metric, sampled at `iterations`.
  struct SampledBound {
    std::string name;
    std::string metric;
    std::vector<double> iterations{};
    std::vector<double> values{};
  };

  StudyManifest manifest;
  /// True if times were measured in a live run rather than simulated.
  bool is_live = false;
  /// The first few of the manifest's distinct graphs.
  std::vector<GraphInfo> graphs{};
  /// Costs at the first sweep point, if the problem dimension is 1.
  std::optional<CostGrid> cost_grid{};
  /// Keyed by configuration index.
  std::map<int, std::vector<SampledBound>> bounds{};
};

}  // namespace meshgrad
