#pragma once

#include <string>
#include <utility>
#include <vector>

#include "sim/core/random.hpp"

namespace meshgrad {

/// Assigns consecutive indices to strings in order of first appearance. Cache misses dominate when
/// reading a large graph; a lookup costs one here, compared with three in std::unordered_map.
class StringInterner {
 public:
  int intern(std::string_view text) {
    Slot candidate{0, static_cast<std::uint32_t>(text.size()), static_cast<int>(strings_.size())};
    const bool is_short = text.size() <= sizeof(candidate.key);
    if (is_short) {
      for (const unsigned char byte : text) candidate.key = candidate.key << 8 | byte;
    } else {
      candidate.key = std::hash<std::string_view>()(text);
    }
    Slot& slot = find_slot(candidate.key, [&](const Slot& other) {
      return other.size == candidate.size && (is_short || strings_[other.index] == text);
    });
    if (slot.index >= 0) return slot.index;
    slot = candidate;
    strings_.emplace_back(text);
    if (3 * strings_.size() > 2 * slots_.size()) {
      for (const Slot& old : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
        if (old.index >= 0) find_slot(old.key, [](const Slot&) { return false; }) = old;
      }
    }
    return candidate.index;
  }

  const std::string& operator[](int index) const { return strings_[index]; }

 private:
  struct Slot {
    std::uint64_t key = 0;  ///< the string itself if at most 8 bytes long, otherwise its hash
    std::uint32_t size = 0;
    int index = -1;
  };

  /// Returns the slot with `key` that `matches`, or else the empty slot at which to insert it.
  Slot& find_slot(std::uint64_t key, const auto& matches) {
    for (std::size_t probe = CounterRng(0).draw_bits(key);; ++probe) {
      Slot& slot = slots_[probe & (slots_.size() - 1)];
      if (slot.index < 0 || (slot.key == key && matches(slot))) return slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(16);  ///< the size is a power of two
  std::vector<std::string> strings_;
};

}  // namespace meshgrad
