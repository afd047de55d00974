// The entry point that the command line and the C++ library share.
#pragma once

#include <functional>

#include "sim/analysis/comparison.hpp"
#include "sim/results/callback_sink.hpp"
#include "sim/results/memory_sink.hpp"
#include "sim/study/mpi_dispatcher.hpp"

namespace meshgrad {

/// The sinks that receive a study's rows. At least one of `directory` and `memory` is required.
struct StudySinks {
  /// Returns the sink that determines which jobs remain, and supplies the summaries to compare.
  const ResultStore& get_store() const {
    return directory != nullptr ? static_cast<const ResultStore&>(*directory) : *memory;
  }

  DirectorySink* directory = nullptr;
  MemorySink* memory = nullptr;
  CallbackSink* callback = nullptr;
};

/// Progress of the current phase of a study: tuning first, then the trials.
struct StudyProgress {
  bool is_tuning;
  std::int64_t completed_count;
  std::int64_t job_count;
  double fraction;  ///< from 0 to 1, including partially completed runs
  double seconds;   ///< since the start of this phase
};

struct StudyOptions {
  /// With 1, and without `dispatcher` and `on_progress`, jobs run on the calling thread.
  int thread_count = 1;
  /// Ranks send CSV text, so the directory must then be the only sink.
  MpiDispatcher* dispatcher = nullptr;
  /// If set, trials run sequentially on the calling thread with this scheduler, and each row is
  /// written as soon as it is logged. Tuning runs are still simulated.
  SchedulerFactory live_factory{};
  /// Polled by every worker at every iteration.
  std::function<bool()> is_stop_requested{};
  // These callbacks run on the thread that calls run_study().
  std::function<void(const StudyProgress&)> on_progress{};
  std::function<void(const Comparison&)> on_comparison{};
};

struct StudyResult {
  std::int64_t resumed_count;  ///< runs that the output directory already contained
  double seconds = 0;          ///< wall-clock time
  bool is_canceled = false;    ///< the sinks then have the finished runs, and nothing is compared
};

/// Runs the tuning jobs and trials that the store lacks, then compares the algorithms. The output
/// does not depend on the thread count, the rank count or interruptions.
StudyResult run_study(const StudyPlan& plan, const StudySinks& sinks, const StudyOptions& options);

/// Returns `requested`, or by default one thread per core, reduced until the runs fit in memory.
/// Throws if `requested` does not fit.
int choose_thread_count(const StudyPlan& plan, std::optional<int> requested, bool is_live = false);

}  // namespace meshgrad
