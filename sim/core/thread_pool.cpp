#include "sim/core/thread_pool.hpp"

#include <chrono>
#include <thread>
#include <utility>

namespace meshgrad {
namespace {

/// The pool owned by this thread. Null during a parallel_for, which makes nested loops serial.
ThreadPool*& get_idle_pool() {
  thread_local ThreadPool* pool = nullptr;
  return pool;
}

}  // namespace

ThreadPool::ScopedOwner::ScopedOwner(ThreadPool& pool) : pool_(pool) { get_idle_pool() = &pool; }

ThreadPool::ScopedOwner::~ScopedOwner() {
  get_idle_pool() = nullptr;
  pool_.shut_down();
}

void ThreadPool::shut_down() {
  const std::scoped_lock lock(mutex_);
  is_shut_down_ = true;
  wakeup_.notify_all();
}

void ThreadPool::run_task(const ParallelTask& task) {
  const std::int64_t chunk_count = (task.count + task.grain_size - 1) / task.grain_size;
  ThreadPool* const pool = std::exchange(get_idle_pool(), nullptr);
  if (pool == nullptr) {
    for (std::int64_t chunk = 0; chunk < chunk_count; ++chunk) task.run_chunk(chunk);
    return;
  }
  pool->task_ = task;
  pool->unfinished_count_ = chunk_count;
  pool->pending_ = {0, static_cast<std::uint32_t>(chunk_count)};
  // Wake at most one thread per chunk; additional threads would only add contention.
  const int sleeping_count = pool->sleeping_count_;
  if (auto wake_count = std::min<std::int64_t>(
          sleeping_count, chunk_count - 1 - (pool->worker_count_ - sleeping_count));
      wake_count > 0) {
    const std::scoped_lock lock(pool->mutex_);
    for (; wake_count > 0; --wake_count) pool->wakeup_.notify_one();
  }
  pool->run_chunks(true);
  while (pool->unfinished_count_ > 0) std::this_thread::yield();
  get_idle_pool() = pool;
  if (pool->exception_) std::rethrow_exception(std::exchange(pool->exception_, nullptr));
}

void ThreadPool::run_chunks(bool is_owner) {
  for (PendingChunks pending = pending_; pending.front < pending.back;) {
    PendingChunks updated = pending;
    const std::uint32_t chunk = is_owner ? updated.front++ : --updated.back;
    if (!pending_.compare_exchange_weak(pending, updated)) continue;
    try {
      task_.run_chunk(chunk);  // the owner does not modify `task_` until all chunks finish
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!exception_ || chunk < failed_chunk_) {
        exception_ = std::current_exception();
        failed_chunk_ = chunk;
      }
    }
    --unfinished_count_;
    pending = pending_;
  }
}

/// Returns false after shut_down.
bool ThreadPool::wait_for_chunks() {
  const auto has_chunks = [&] {
    const PendingChunks pending = pending_;
    return pending.front < pending.back;
  };
  // Spin first: the next task usually arrives in less than the wakeup latency.
  using Clock = std::chrono::steady_clock;
  for (const auto deadline = Clock::now() + std::chrono::microseconds(300);
       !is_shut_down_ && Clock::now() < deadline;) {
    if (has_chunks()) return true;
    std::this_thread::yield();
  }
  std::unique_lock lock(mutex_);
  ++sleeping_count_;
  wakeup_.wait(lock, [&] { return is_shut_down_ || has_chunks(); });
  --sleeping_count_;
  return !is_shut_down_;
}

void ThreadPool::run_worker_loop() {
  ++worker_count_;
  while (wait_for_chunks()) run_chunks(false);
}

}  // namespace meshgrad
