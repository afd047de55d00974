#include "sim/report/charts.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace meshgrad {
namespace {

using SeriesKind = LineChart::Series::Kind;

/// Turns "topology.nodes, network.loss" into "nodes, loss".
std::string strip_key_prefixes(std::string keys) {
  for (std::size_t dot = 0; (dot = keys.find('.')) != std::string::npos;) {
    const std::size_t first = keys.rfind(' ', dot) + 1;
    keys.erase(first, dot + 1 - first);
  }
  return keys;
}

/// Includes only the label and swept values that distinguish `point` from the other `points`.
std::string make_series_name(const ReportResults& results, const std::string& label, int point,
                             std::span<const int> points) {
  std::vector<std::string> parts;
  if (results.algorithm_labels.size() > 1 || points.size() == 1) parts.push_back(label);
  for (const Sweep::Axis& axis : results.axes) {
    const int index = axis.get_index(point);
    const auto has_same_value = [&](int other) { return axis.get_index(other) == index; };
    if (std::ranges::all_of(points, has_same_value)) continue;
    const std::string& value = axis.labels[index];
    parts.push_back(!axis.numeric_values.empty()
                        ? fmt::format("{} = {}", strip_key_prefixes(axis.name), value)
                        : value);
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// Returns the axis-title suffix for the base unit of a sweep label such as "5ms".
std::string_view get_unit_suffix(std::string_view label) {
  label = label.substr(0, label.find(','));
  if (label.ends_with("/s")) return " (bit/s)";
  if (parse_quantity(label, get_duration_units())) return " (seconds)";
  return parse_quantity(label, get_size_units()) ? " (bytes)" : "";
}

}  // namespace

LineChart make_curve_chart(const ReportResults& results,
                           std::span<const ReportResults::PointResults* const> points,
                           std::size_t metric_index, std::size_t progress_index) {
  const ColumnDescriptor& y = kCurveMetrics[metric_index];
  const ColumnDescriptor& x = kProgressAxes[progress_index];
  LineChart chart{fmt::format("{} over {}", y.title, x.title), std::string(x.title),
                  std::string(y.title), false, y.is_log};
  std::vector<int> point_indices;
  for (const ReportResults::PointResults* sampled : points)
    point_indices.push_back(sampled->comparison.point);
  std::size_t style = 0;
  for (const ReportResults::PointResults* sampled : points) {
    for (std::size_t algorithm = 0; algorithm < sampled->curves.size(); ++algorithm, ++style) {
      const AlgorithmCurves& curves = sampled->curves[algorithm];
      const std::vector<double>& progress = curves.mean.progress[progress_index];
      const std::vector<double>& values = curves.mean.metrics[metric_index];
      const auto can_plot = [&](double value) { return y.is_log ? value > 0 : !std::isnan(value); };
      if (!(progress.back() > 0) || std::ranges::none_of(values, can_plot)) continue;
      const std::string name =
          make_series_name(results, sampled->comparison.statistics[algorithm].config->label,
                           sampled->comparison.point, point_indices);
      chart.series.push_back(
          {SeriesKind::curve, name, style, progress, values, curves.margins[metric_index]});
      for (const AlgorithmCurves::TheoryCurve& theory : curves.theory) {
        if (theory.metric_index != metric_index) continue;
        chart.series.push_back({SeriesKind::theory, fmt::format("{}: {}", name, theory.name), style,
                                progress, theory.values});
      }
    }
  }
  return chart;
}

SweepAxisScale::SweepAxisScale(const Sweep::Axis& axis) : title(axis.name), x(axis.numeric_values) {
  const auto has_step = [&](auto compare) {
    return std::ranges::adjacent_find(x, compare) != x.end();
  };
  is_categorical = x.empty() || (has_step(std::greater_equal()) && has_step(std::less_equal()));
  if (is_categorical) {
    x.resize(axis.labels.size());
    std::ranges::iota(x, 0);
    return;
  }
  const auto [lowest, highest] = std::ranges::minmax_element(x);
  // Use a logarithmic axis for a wide range, unless the values are evenly spaced.
  const bool is_evenly_spaced =
      x.size() > 2 && std::abs(x[2] - 2 * x[1] + x[0]) < 1e-3 * std::abs(x[1] - x[0]);
  is_log = *lowest > 0 && *highest >= 8 * *lowest && !is_evenly_spaced;
  title += get_unit_suffix(axis.labels[highest - x.begin()]);
}

bool needs_log_scale(const ReportResults::SweepSeries& series) {
  double lowest = HUGE_VAL;
  double highest = 0;
  for (const double mean : std::views::join(series.means)) {
    lowest = std::min(lowest, mean);
    highest = std::max(highest, mean);
  }
  return lowest >= 0 && highest > 20 * lowest &&
         (lowest > 0 || series.descriptor->column.starts_with("steady"));
}

LineChart make_sweep_chart(const ReportResults& results, const ReportResults::SweepSeries& series,
                           const Sweep::Axis& axis, std::span<const int> first_points) {
  const SweepAxisScale scale(axis);
  LineChart chart{fmt::format("{} over {}", series.descriptor->title, axis.name), scale.title,
                  std::string(series.descriptor->title), scale.is_log, needs_log_scale(series)};
  if (scale.is_categorical) chart.x_categories = axis.labels;
  std::size_t style = 0;
  for (const int first : first_points) {
    for (const auto [algorithm, label] : std::views::enumerate(results.algorithm_labels)) {
      const auto get_slice = [&](const std::vector<std::vector<double>>& table) {
        std::vector<double> values;
        for (std::size_t j = 0; j < axis.labels.size() && !table.empty(); ++j)
          values.push_back(table[algorithm][first + j * axis.stride]);
        return values;
      };
      const auto has_finite = [](const std::vector<double>& values) {
        return std::ranges::any_of(values, [](double value) { return std::isfinite(value); });
      };
      const std::string name = make_series_name(results, label, first, first_points);
      const std::vector<double> means = get_slice(series.means);
      chart.series.push_back({SeriesKind::points, has_finite(means) ? name : name + " (none)",
                              style, scale.x, means, get_slice(series.margins)});
      if (const std::vector<double> values = get_slice(series.predicted); has_finite(values))
        chart.series.push_back({SeriesKind::theory, name + ": predicted", style, scale.x, values});
      ++style;
    }
  }
  return chart;
}

LineChart make_cost_chart(const CostGrid& grid) {
  const auto make_x_values = [&](const std::vector<double>& values) {
    std::vector<double> x;
    for (std::size_t j = 0; j < values.size(); ++j) {
      x.push_back(grid.origin[0] + grid.side_length * static_cast<double>(j) /
                                       static_cast<double>(values.size() - 1));
    }
    return x;
  };
  LineChart chart{"Local and global costs", "x", "cost"};
  for (const std::vector<double>& local : grid.local_costs) {
    chart.series.push_back({SeriesKind::background, chart.series.empty() ? "local costs" : "", 0,
                            make_x_values(local), local});
  }
  chart.series.push_back(
      {SeriesKind::curve, "global cost", 0, make_x_values(grid.global_cost), grid.global_cost});
  return chart;
}

std::optional<StackedBarChart> make_time_chart(const Comparison& comparison) {
  StackedBarChart chart{"Time breakdown", {}};
  for (const TimeColumn& part : kTimeColumns) chart.segment_names.emplace_back(part.heading);
  for (const AlgorithmStatistics& stats : comparison.statistics) {
    StackedBarChart::Bar bar{stats.config->label, {}};
    for (const TimeColumn& part : kTimeColumns)
      bar.seconds.push_back(stats.find_estimate(part.name).value_or(ConfidenceInterval{}).mean);
    if (std::reduce(bar.seconds.begin(), bar.seconds.end()) > 0)
      chart.bars.push_back(std::move(bar));
  }
  return chart.bars.empty() ? std::nullopt : std::optional(chart);
}

std::optional<BestAlgorithmHeatmap> make_heatmap(const ReportResults& results) {
  if (results.winners.size() < 2) return std::nullopt;
  std::vector<BestAlgorithmHeatmap::Axis> axes;
  for (const Sweep::Axis& axis : results.axes) axes.push_back({axis.name, axis.labels});
  return BestAlgorithmHeatmap(std::move(axes), results.distinct_labels, results.winners);
}

}  // namespace meshgrad
