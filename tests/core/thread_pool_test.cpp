#include "sim/core/thread_pool.hpp"

#include <algorithm>
#include <stdexcept>
#include <thread>
#include <vector>

#include "tests/support/helpers.hpp"

namespace meshgrad::testing {
TEST_SUITE_BEGIN("core");

TEST_CASE("threads: parallel_for visits each index once, with deterministic chunk boundaries") {
  const auto get_chunk_starts = [](int count) {
    std::vector<std::int64_t> starts(count);
    ThreadPool::parallel_for(count, 7, [&](IndexRange range) {
      // The nested loop runs serially.
      ThreadPool::parallel_for(range.last - range.first, 2, [&](IndexRange inner) {
        for (auto i = inner.first; i < inner.last; ++i) starts[range.first + i] += 1 + range.first;
      });
    });
    return starts;
  };
  ThreadPool pool;
  const std::jthread first_worker([&] { pool.run_worker_loop(); });
  const std::jthread second_worker([&] { pool.run_worker_loop(); });
  const ThreadPool::ScopedOwner owner(pool);
  for (int count = 0; count < 300; ++count) {
    std::vector<std::int64_t> expected(count);
    for (int i = 0; i < count; ++i) expected[i] = 1 + i / 7 * 7;
    REQUIRE(get_chunk_starts(count) == expected);
  }
}

TEST_CASE("threads: two chunks run concurrently, and a worker's exception reaches the owner") {
  ThreadPool pool;
  const std::jthread worker([&] { pool.run_worker_loop(); });
  const ThreadPool::ScopedOwner owner(pool);
  std::atomic<bool> has_worker_run = false;
  const auto body = [&](IndexRange range) {
    if (range.first == 0) return has_worker_run.wait(false);
    has_worker_run = true;
    has_worker_run.notify_all();
    throw std::runtime_error("the second chunk");
  };
  CHECK_THROWS_WITH(ThreadPool::parallel_for(2, 1, body), "the second chunk");
  CHECK_NOTHROW(ThreadPool::parallel_for(9, 1, [](IndexRange /*range*/) {}));
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
