#pragma once

#include <cstdint>

namespace meshgrad {

/// Half-open index range [first, last).
struct IndexRange {
  std::int64_t first;
  std::int64_t last;
};

}  // namespace meshgrad
