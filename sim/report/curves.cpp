#include "sim/report/curves.hpp"

#include <algorithm>
#include <cmath>

#include "sim/numerics/statistics.hpp"
#include "sim/results/result_table_reader.hpp"

namespace meshgrad {
namespace {

constexpr std::size_t kFieldCount = kProgressAxes.size() + kCurveMetrics.size();
/// The columns of kProgressAxes (iteration first), then those of kCurveMetrics.
using CurveRow = std::array<double, kFieldCount>;
using RunRows = std::vector<CurveRow>;

/// Reads metrics.csv one run at a time. A row with iteration 0 starts a run.
class MetricsReader {
 public:
  explicit MetricsReader(const std::filesystem::path& path)
      : reader_(path), has_row_(reader_.read_next()) {
    for (const ColumnDescriptor& axis : kProgressAxes)
      columns_.push_back(reader_.find_column(axis.column));
    for (const ColumnDescriptor& metric : kCurveMetrics)
      columns_.push_back(reader_.find_column(metric.column));
  }

  void skip_run(const Configuration& config, int trial) {
    check_run_start(config, trial);
    while (advance_in_run()) {
    }
  }

  /// Downsamples a run of `length` iterations to about `row_count` rows, including the first and
  /// last. Samples are denser early, for log axes, and at the same iterations in every trial.
  const RunRows& read_run(const Configuration& config, int trial, double length, int row_count) {
    check_run_start(config, trial);
    run_.clear();
    double last_bin = -1;
    bool is_sampled = false;
    do {
      const double k = reader_.get_number(columns_[0]);
      const double bin = std::floor(
          row_count * (0.8 * std::min(k / length, 4.0) + 0.2 * std::log1p(k) / std::log1p(length)));
      is_sampled = std::exchange(last_bin, bin) < bin;
      if (is_sampled) {
        append_row([&](std::size_t c) { return reader_.get_text(columns_[c]); });
      } else {
        for (std::size_t c = 0; c < kFieldCount; ++c)
          skipped_row_[c] = reader_.get_text(columns_[c]);
      }
    } while (advance_in_run());
    if (!is_sampled) append_row([&](std::size_t c) -> std::string_view { return skipped_row_[c]; });
    return run_;
  }

 private:
  void check_run_start(const Configuration& config, int trial) const {
    if (!has_row_ || reader_.get_text(columns_[0]) != "0") reader_.throw_malformed();
    reader_.check_run(config.label, trial);
  }
  void append_row(const auto& get_field) {
    CurveRow& sample = run_.emplace_back();
    for (std::size_t c = 0; c < kFieldCount; ++c) sample[c] = reader_.parse_number(get_field(c));
  }
  bool advance_in_run() {
    return (has_row_ = reader_.read_next()) && reader_.get_text(columns_[0]) != "0";
  }

  ResultTableReader reader_;
  bool has_row_;
  std::vector<std::size_t> columns_;
  RunRows run_;
  std::array<std::string, kFieldCount> skipped_row_;  ///< may turn out to be the run's last row
};

void append_to_curve(Curve& curve, const CurveRow& sample) {
  for (std::size_t c = 0; c < kProgressAxes.size(); ++c) curve.progress[c].push_back(sample[c]);
  for (std::size_t e = 0; e < kCurveMetrics.size(); ++e)
    curve.metrics[e].push_back(sample[kProgressAxes.size() + e]);
}

/// Accumulates the mean and confidence interval of curves over trials.
class CurveAverager {
 public:
  void add(const RunRows& run) {
    if (trial_count_++ == 0) {
      for (const CurveRow& sample : run) rows_[sample[0]];
    }
    for (const CurveRow& sample : run) {
      if (const auto row = rows_.find(sample[0]); row != rows_.end()) add(row->second, sample);
    }
    add(last_row_, run.back());
  }

  void append_mean(AlgorithmCurves& curves) const {
    for (const auto& row : rows_) {
      if (row.second[0].count() == trial_count_) append_mean(row.second, curves);
    }
    if (last_row_[0].compute_interval().mean > curves.mean.progress[0].back())
      append_mean(last_row_, curves);
  }

 private:
  using RowStatistics = std::array<RunningStatistics, kFieldCount>;

  static void add(RowStatistics& stats, const CurveRow& sample) {
    for (std::size_t c = 0; c < kFieldCount; ++c) stats[c].add(sample[c]);
  }

  static void append_mean(const RowStatistics& stats, AlgorithmCurves& curves) {
    CurveRow means;
    for (std::size_t c = 0; c < kFieldCount; ++c) {
      const ConfidenceInterval interval = stats[c].compute_interval();
      means[c] = interval.mean;
      if (c >= kProgressAxes.size() && stats[c].count() > 1) {
        curves.margins[c - kProgressAxes.size()].push_back(interval.margin.value_or(std::nan("")));
      }
    }
    append_to_curve(curves.mean, means);
  }

  int trial_count_ = 0;
  std::map<double, RowStatistics> rows_;  ///< by iteration
  RowStatistics last_row_;
};

}  // namespace

std::map<int, AlgorithmCurves> read_curves(const StudyManifest& manifest,
                                           const std::filesystem::path& metrics_path,
                                           const std::map<int, double>& run_lengths) {
  const auto config_count = static_cast<int>(run_lengths.size());
  const int row_count = std::clamp(4000 / config_count, 24, 300);
  const int max_trials = std::clamp(40 / config_count, 2, 20);
  MetricsReader reader(metrics_path);
  std::map<int, AlgorithmCurves> result;
  for (int index = 0; index <= run_lengths.rbegin()->first; ++index) {
    const Configuration& config = manifest.configurations[index];
    const auto length = run_lengths.find(index);
    if (length == run_lengths.end()) {
      for (int trial = 0; trial < config.trial_count; ++trial) reader.skip_run(config, trial);
      continue;
    }
    AlgorithmCurves& curves = result[index];
    CurveAverager averager;
    for (int trial = 0; trial < config.trial_count; ++trial) {
      const RunRows& run = reader.read_run(config, trial, std::max(length->second, 1.0), row_count);
      averager.add(run);
      if (config.trial_count == 1 || trial >= max_trials) continue;
      Curve& trial_curve = curves.trials.emplace_back();
      for (const CurveRow& sample : run) append_to_curve(trial_curve, sample);
    }
    averager.append_mean(curves);
  }
  return result;
}

}  // namespace meshgrad
