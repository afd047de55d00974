#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "sim/results/result_sink.hpp"

namespace meshgrad {

/// Passes each row of metrics to a callback, in plan order, on the thread that constructs the sink.
/// Rows from other threads are queued, and those threads block while the queues are full.
class CallbackSink final : public ResultSink {
 public:
  using Callback = std::function<void(const Job&, const MetricsRow&, std::span<const double> x)>;

  explicit CallbackSink(Callback callback, std::size_t max_queued_bytes = 1 << 24)
      : callback_(std::move(callback)), max_queued_bytes_(max_queued_bytes) {}

  std::unique_ptr<JobWriter> make_writer(const Job& job) override;
  /// Passes on the queued rows that are next in order. Call it regularly on the sink's thread.
  /// Set `is_final` once all writers have stopped, to pass on the rows behind abandoned jobs too.
  void deliver_rows(bool is_final = false);
  /// Unblocks all writers permanently, so that their jobs can be abandoned.
  void cancel();

 private:
  class Writer;
  struct JobQueue {
    Job job;
    std::vector<std::pair<MetricsRow, std::vector<double>>> rows{};
    std::size_t byte_count = 0;
    bool is_complete = false;
  };

  const Callback callback_;
  const std::size_t max_queued_bytes_;
  const std::thread::id thread_id_ = std::this_thread::get_id();

  std::mutex mutex_;  // guards the members below
  std::condition_variable space_available_;
  std::deque<JobQueue> queues_;  ///< in plan order; a deque keeps the writers' references valid
  std::size_t queued_bytes_ = 0;
  bool is_canceled_ = false;
};

}  // namespace meshgrad
