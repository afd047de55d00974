#include "sim/core/aligned_allocator.hpp"

#include <sys/mman.h>

#include <new>

namespace meshgrad {
namespace {

constexpr std::size_t kHugePageBytes = 2 << 20;

bool uses_huge_pages(std::size_t bytes) { return bytes >= 4 * kHugePageBytes; }

std::align_val_t get_alignment(std::size_t bytes) {
  return std::align_val_t{uses_huge_pages(bytes) ? kHugePageBytes
                                                 : kDoublesPerCacheLine * sizeof(double)};
}

}  // namespace

void* allocate_aligned(std::size_t bytes) {
  void* const memory = operator new(bytes, get_alignment(bytes));
#ifdef MADV_HUGEPAGE
  if (uses_huge_pages(bytes))
    madvise(memory, bytes, MADV_HUGEPAGE);  // advisory; failure is harmless
#endif
  return memory;
}

void deallocate_aligned(void* memory, std::size_t bytes) noexcept {
  operator delete(memory, get_alignment(bytes));
}

}  // namespace meshgrad
