#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <vector>

#include "sim/analysis/comparison.hpp"
#include "sim/report/column_descriptors.hpp"

namespace meshgrad {

/// A subset of the rows of metrics.csv, stored by column. NaN represents an empty cell.
struct Curve {
  std::size_t row_count() const { return progress[0].size(); }

  std::array<std::vector<double>, kProgressAxes.size()> progress;
  std::array<std::vector<double>, kCurveMetrics.size()> metrics;
};

/// The curves of one algorithm at one sweep point, downsampled for plotting.
struct AlgorithmCurves {
  struct TheoryCurve {
    std::string name;
    std::size_t metric_index;    ///< into kCurveMetrics
    std::vector<double> values;  ///< one per row of `mean`
  };

  /// Mean over trials, only at iterations that every trial reached, to avoid survivorship bias.
  /// If trials differ in length, a final row holds the mean of their last rows.
  Curve mean;
  std::array<std::vector<double>, kCurveMetrics.size()> margins;  ///< 95% half-widths
  /// The first few trials; empty if there is only one.
  std::vector<Curve> trials;
  std::vector<TheoryCurve> theory;
};

/// Reads the curves of the configurations in `run_lengths` (configuration index to mean iteration
/// count). More configurations means fewer rows and trials for each.
std::map<int, AlgorithmCurves> read_curves(const StudyManifest& manifest,
                                           const std::filesystem::path& metrics_path,
                                           const std::map<int, double>& run_lengths);

}  // namespace meshgrad
