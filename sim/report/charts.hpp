// Builds charts from ReportResults, and writes them as SVG files.
#pragma once

#include <optional>
#include <span>

#include "sim/figures/best_algorithm_heatmap.hpp"
#include "sim/figures/line_chart.hpp"
#include "sim/figures/stacked_bar_chart.hpp"
#include "sim/report/report_results.hpp"

namespace meshgrad {

/// Mean curves of all algorithms at `points`. The indices are into kCurveMetrics and kProgressAxes.
LineChart make_curve_chart(const ReportResults& results,
                           std::span<const ReportResults::PointResults* const> points,
                           std::size_t metric_index, std::size_t progress_index);

/// The x coordinates and axis type for plotting over a swept key.
struct SweepAxisScale {
  explicit SweepAxisScale(const Sweep::Axis& axis);

  std::string title;
  bool is_categorical;  ///< x holds label indices
  bool is_log = false;
  std::vector<double> x;
};

/// True if the means span a wide enough range to need a logarithmic axis.
bool needs_log_scale(const ReportResults::SweepSeries& series);

/// Plots `series` over `axis`, with one line per algorithm starting at each of `first_points`.
LineChart make_sweep_chart(const ReportResults& results, const ReportResults::SweepSeries& series,
                           const Sweep::Axis& axis, std::span<const int> first_points);

LineChart make_cost_chart(const CostGrid& grid);

/// Returns nullopt if no algorithm used any time.
std::optional<StackedBarChart> make_time_chart(const Comparison& comparison);

/// Returns nullopt unless there are several sweep points and competing algorithms.
std::optional<BestAlgorithmHeatmap> make_heatmap(const ReportResults& results);

/// Writes figures/. A large sweep gets curves only for its first point and `requested_points`.
void write_figures(const ReportResults& results, const std::filesystem::path& directory,
                   std::span<const int> requested_points);

}  // namespace meshgrad
