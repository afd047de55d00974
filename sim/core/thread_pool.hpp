// Parallel loops within one run. Chunk boundaries depend only on the loop and grain sizes, so
// results do not depend on the thread count or on timing.
//
// This is not oneTBB, for two reasons: Debian's build is not instrumented for ThreadSanitizer, and
// the lab and live mode call fork(), which oneTBB's process-wide worker threads do not survive.
#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>

#include "sim/core/index_range.hpp"

namespace meshgrad {

/// Fork-join pool. One owner thread submits loops, and otherwise idle threads join as workers.
class ThreadPool {
 public:
  /// Binds this thread's parallel_for calls to the pool, and shuts the pool down on destruction.
  class ScopedOwner {
   public:
    explicit ScopedOwner(ThreadPool& pool);
    ScopedOwner(const ScopedOwner&) = delete;
    ScopedOwner& operator=(const ScopedOwner&) = delete;
    ~ScopedOwner();

   private:
    ThreadPool& pool_;
  };

  /// Executes chunks on the calling thread until shut_down.
  void run_worker_loop();
  void shut_down();

  /// Calls `body` on ranges of `grain_size` items and waits for completion. Nested loops run
  /// serially. If several chunks throw, the exception of the lowest chunk index is rethrown.
  template <class Body>
  static void parallel_for(std::int64_t count, std::int64_t grain_size, const Body& body) {
    if (count <= grain_size) return body(IndexRange{0, count});
    run_task({count, grain_size, &body, [](const void* erased, IndexRange range) {
                (*static_cast<const Body*>(erased))(range);
              }});
  }

  /// Returns a chunk size that amortizes the dispatch overhead. `cost` is in additions per item.
  static std::int64_t compute_grain_size(double cost) {
    constexpr double kMinChunkCost = 1 << 16;
    return std::max<std::int64_t>(1,
                                  static_cast<std::int64_t>(kMinChunkCost / std::max(cost, 1.0)));
  }

 private:
  struct ParallelTask {
    std::int64_t count;
    std::int64_t grain_size;
    const void* body;
    void (*invoke)(const void*, IndexRange);

    void run_chunk(std::int64_t chunk) const {
      invoke(body, {chunk * grain_size, std::min(count, (chunk + 1) * grain_size)});
    }
  };
  /// The owner claims chunks from the front and workers from the back, so that consecutive loops
  /// tend to assign each thread the data that is already in its cache.
  struct alignas(8) PendingChunks {
    std::uint32_t front = 0;
    std::uint32_t back = 0;
  };

  static void run_task(const ParallelTask& task);
  void run_chunks(bool is_owner);
  bool wait_for_chunks();

  ParallelTask task_{};
  alignas(64) std::atomic<PendingChunks> pending_{PendingChunks{0, 0}};
  std::atomic<std::int64_t> unfinished_count_ = 0;
  alignas(64) std::atomic<int> worker_count_ = 0;
  std::atomic<int> sleeping_count_ = 0;  ///< workers blocked on `wakeup_`
  std::atomic<bool> is_shut_down_ = false;
  std::mutex mutex_;  // guards the members below
  std::condition_variable wakeup_;
  std::exception_ptr exception_;
  std::uint32_t failed_chunk_ = 0;
};

}  // namespace meshgrad
