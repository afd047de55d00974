#pragma once

#include <map>

#include "sim/results/result_sink.hpp"

namespace meshgrad {

/// Retains the summary and the final iterates of each run.
class MemorySink final : public ResultStore {
 public:
  explicit MemorySink(const StudyManifest& manifest) : ResultStore(manifest) {}

  std::unique_ptr<JobWriter> make_writer(const Job& /*job*/) override {
    return std::make_unique<Writer>(*this);
  }
  SummaryReader open_summaries() const override {
    return [this](int index, int trial) { return runs_.at({index, trial}).summary; };
  }
  /// Moves the final iterates out. Empty for a run that this sink did not receive.
  std::vector<double> take_iterates(int config_index, int trial) {
    return std::move(runs_[{config_index, trial}].x);
  }

 private:
  struct Run {
    SummaryRow summary;
    std::vector<double> x;
  };

  struct Writer final : JobWriter {
    explicit Writer(MemorySink& owner) : sink(owner) {}

    void write_metrics(const MetricsRow&, std::span<const double> x) override {
      run.x.assign_range(x);
    }
    void write_summary(const SummaryRow& row) override { run.summary = row; }
    void commit(const Job& job) override {
      sink.runs_[{job.config_index, job.trial}] = std::move(run);
      sink.mark_completed(job);
    }

    MemorySink& sink;
    Run run;
  };

  std::map<std::pair<int, int>, Run> runs_;  ///< by configuration index and trial
};

}  // namespace meshgrad
