#pragma once

#include "sim/core/limits.hpp"
#include "sim/core/lru_cache.hpp"

namespace meshgrad {

struct LoadedData;

/// Cache of loaded datasets, so that a study parses each file once.
struct DatasetCache : LruCache<LoadedData> {
  DatasetCache() : LruCache(limits::kMaxSweepPoints) {}
};

}  // namespace meshgrad
