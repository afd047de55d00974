// A separate executable, because it replaces the global operator new to count allocations.
#include <cstdlib>
#include <new>

#include "sim/core/aligned_allocator.hpp"
#include "tests/support/simulate.hpp"

namespace {

std::int64_t allocation_count = 0;

[[gnu::noinline]] void* try_allocate(std::size_t size,
                                     std::align_val_t alignment = std::align_val_t{
                                         alignof(std::max_align_t)}) noexcept {
  ++allocation_count;
  void* memory = nullptr;
  return posix_memalign(&memory, std::max(std::to_underlying(alignment), sizeof(void*)), size) == 0
             ? memory
             : nullptr;
}

void* allocate(auto... arguments) {
  if (void* memory = try_allocate(arguments...)) return memory;
  throw std::bad_alloc();
}

[[gnu::noinline]] void deallocate(void* memory) noexcept { std::free(memory); }

}  // namespace

// Every form is replaced, because a sanitizer's runtime does not forward one form to another.
using std::align_val_t, std::nothrow_t, std::size_t;
void* operator new(size_t size) { return allocate(size); }
void* operator new[](size_t size) { return allocate(size); }
void* operator new(size_t size, align_val_t alignment) { return allocate(size, alignment); }
void* operator new[](size_t size, align_val_t alignment) { return allocate(size, alignment); }
void* operator new(size_t size, const nothrow_t&) noexcept { return try_allocate(size); }
void* operator new[](size_t size, const nothrow_t&) noexcept { return try_allocate(size); }
void* operator new(size_t size, align_val_t alignment, const nothrow_t&) noexcept {
  return try_allocate(size, alignment);
}
void* operator new[](size_t size, align_val_t alignment, const nothrow_t&) noexcept {
  return try_allocate(size, alignment);
}
void operator delete(void* memory) noexcept { deallocate(memory); }
void operator delete[](void* memory) noexcept { deallocate(memory); }
void operator delete(void* memory, size_t) noexcept { deallocate(memory); }
void operator delete[](void* memory, size_t) noexcept { deallocate(memory); }
void operator delete(void* memory, align_val_t) noexcept { deallocate(memory); }
void operator delete[](void* memory, align_val_t) noexcept { deallocate(memory); }
void operator delete(void* memory, size_t, align_val_t) noexcept { deallocate(memory); }
void operator delete[](void* memory, size_t, align_val_t) noexcept { deallocate(memory); }

namespace meshgrad::testing {
namespace {

/// Records the allocation count at the end of the warm-up and at the last logged row.
class AllocationObserver : public RunObserver {
 public:
  void on_row(const IterationSummary& row, const AgentStates& /*states*/,
              const AgentIndexMap& /*index_map*/) override {
    (row.counters.iteration <= 2000 ? warmup_count : final_count) = allocation_count;
  }

  std::int64_t warmup_count = 0;
  std::int64_t final_count = 0;
};

std::int64_t count_steady_allocations(std::vector<std::string> overrides) {
  overrides.insert(
      overrides.end(),
      {"stop={iterations: 4000, target: {metric: consensus_error, below: 0}}", "log.every=100"});
  const Scenario scenario(make_scenario_document(overrides));
  AllocationObserver observer;
  REQUIRE(run_trial(scenario, scenario.instances[0], 0, observer).status == RunStatus::finished);
  REQUIRE(observer.warmup_count > 0);
  return observer.final_count - observer.warmup_count;
}

}  // namespace

TEST_CASE("every form of operator new is counted") {
  // Storing each pointer in a volatile keeps the compiler from eliding the allocation.
  [[maybe_unused]] static void* volatile last_pointer = nullptr;
  const auto count_allocations = [](const auto& allocate_object) {
    const std::int64_t initial_count = allocation_count;
    auto object = allocate_object();
    last_pointer = &object[0];
    return allocation_count - initial_count;
  };
  struct alignas(128) Block {};
  CHECK(count_allocations([] { return AlignedVector(100); }) == 1);
  CHECK(count_allocations([] { return std::vector<double>(100); }) == 1);
  CHECK(count_allocations([] { return std::vector<Block>(3); }) == 1);
  CHECK(count_allocations([] { return std::make_unique<int[]>(3); }) == 1);
  CHECK(count_allocations([] { return std::make_unique<Block[]>(3); }) == 1);
  CHECK(count_allocations([] { return std::unique_ptr<int[]>(new (std::nothrow) int[3]); }) == 1);
  CHECK(count_allocations([] { return std::unique_ptr<Block[]>(new (std::nothrow) Block[3]); }) ==
        1);
  const std::int64_t initial_count = allocation_count;
  ::operator delete(::operator new(8, std::nothrow));
  ::operator delete(::operator new(8, align_val_t{64}, std::nothrow), align_val_t{64});
  const std::int64_t nothrow_count = allocation_count - initial_count;
  CHECK(nothrow_count == 2);
}

TEST_CASE("the steady-state loop does not allocate, including logging") {
  const std::string lossy_network =
      "network={latency: {kind: lognormal, median: 10ms, sigma: 0.5}, loss: 5%, sync: local}";
  for (const std::string engine : {"engine=auto", "engine=events"}) {
    CAPTURE(engine);
    CHECK(count_steady_allocations(
              {engine, lossy_network, "problem={kind: pl_synthetic, noise: 0.5}"}) == 0);
    CHECK(count_steady_allocations(
              {engine, "network.latency=10ms",
               "problem={kind: logistic, batch: 4, regularizer: {kind: l2, weight: 0.01}}"}) == 0);
    CHECK(count_steady_allocations(
              {engine, "network={uplink: 1Mbit/s, compute: 1ms, compression: {kind: top_k, k: 1}}",
               "algorithms={kind: beer, step: 0.01}"}) == 0);
    CHECK(count_steady_allocations({engine, lossy_network, "topology.kind=one_peer_exponential"}) ==
          0);
    CHECK(count_steady_allocations(
              {engine, "network.latency=1ms", "algorithms.0.kind=all_reduce_sgd"}) == 0);
  }
  CHECK(count_steady_allocations(
            {lossy_network, "network.recovery=running_sum", "network.loss=100%"}) == 0);
  CHECK(count_steady_allocations({"network.latency=10ms", "algorithms.0.kind=r_fast"}) == 0);
}

}  // namespace meshgrad::testing
