#pragma once

#include <cstddef>
#include <vector>

namespace meshgrad {

inline constexpr int kDoublesPerCacheLine = 8;

void* allocate_aligned(std::size_t bytes);
void deallocate_aligned(void* memory, std::size_t bytes) noexcept;

/// Aligns arrays to cache lines. Large arrays request huge pages, because a tile accesses one page
/// per agent, which would exceed the TLB's capacity.
template <class T>
struct AlignedAllocator {
  using value_type = T;

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_aligned(count * sizeof(T))); }
  void deallocate(T* pointer, std::size_t count) noexcept {
    deallocate_aligned(pointer, count * sizeof(T));
  }
  bool operator==(const AlignedAllocator&) const = default;
};

using AlignedVector = std::vector<double, AlignedAllocator<double>>;

}  // namespace meshgrad
