// Distributes a study over MPI ranks. Rank 0 dispatches jobs and stores their results, so only it
// needs the output directory. Every rank reads the scenario and its data files itself.
#pragma once

#include <functional>
#include <vector>

#include "sim/results/directory_sink.hpp"
#include "sim/study/communicator.hpp"
#include "sim/study/worker.hpp"

namespace meshgrad {

/// Rank 0's interface to the worker ranks. The destructor shuts them down.
class MpiDispatcher {
 public:
  using CommitFunction = std::function<void(const Job&, const JobWriters&)>;

  explicit MpiDispatcher(Communicator& communicator)
      : communicator_(communicator), pending_job_counts_(communicator.rank_count()) {}
  MpiDispatcher(const MpiDispatcher&) = delete;
  MpiDispatcher& operator=(const MpiDispatcher&) = delete;
  ~MpiDispatcher();

  int rank_count() const { return communicator_.rank_count(); }
  /// Throws unless every rank has the same plan fingerprint and SIMD instruction set.
  void verify_ranks(const StudyPlan& plan);

  /// Sends one job from `next_job` to each rank that has fewer than `max_pending` pending jobs.
  void dispatch_jobs(int max_pending, const std::function<std::optional<Job>()>& next_job);
  /// Receives a completed job into a writer of `sink` and calls `commit`, if one is pending.
  bool poll_result(DirectorySink& sink, const CommitFunction& commit);

 private:
  std::vector<std::string> receive_handshakes();

  Communicator& communicator_;
  bool has_handshakes_ = false;
  std::vector<int> pending_job_counts_;  ///< per rank
};

/// Main loop of a worker rank. Errors are sent to rank 0, which reports them.
void run_worker_rank(Communicator& communicator, const std::function<ConfigNode()>& read_config);

}  // namespace meshgrad
