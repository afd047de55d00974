#pragma once

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>
#include <string>

namespace meshgrad {

/// Thread-safe LRU cache. Each entry has a mutex, so constructing a value blocks only the threads
/// that request the same key.
template <class T>
class LruCache {
 public:
  explicit LruCache(std::size_t capacity) : capacity_(capacity) {}

  /// On a cache miss, calls `factory`, which returns a std::shared_ptr<T>.
  template <class Factory>
  std::shared_ptr<const T> get_or_create(const std::string& key, const Factory& factory) {
    const std::shared_ptr<Entry> entry = find_or_insert(key);
    const std::scoped_lock lock(entry->mutex);
    if (!entry->value) entry->value = factory();
    return entry->value;
  }

 private:
  struct Entry {
    std::string key;
    std::mutex mutex;
    std::shared_ptr<const T> value;
  };

  std::shared_ptr<Entry> find_or_insert(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto it = std::ranges::find(entries_, key, &Entry::key);
    if (it != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, it);
    } else {
      if (entries_.size() == capacity_) entries_.pop_back();
      entries_.emplace_front(std::make_shared<Entry>())->key = key;
    }
    return entries_.front();
  }

  std::size_t capacity_;
  std::mutex mutex_;
  std::list<std::shared_ptr<Entry>> entries_;  ///< most recently used first
};

}  // namespace meshgrad
