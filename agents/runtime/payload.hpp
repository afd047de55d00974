#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <deque>
#include <span>
#include <utility>

namespace meshgrad {

/// Reference-counted, pooled message buffer: a broadcast is written once, and a run allocates
/// nothing in steady state. Not thread-safe.
class Payload {
  struct Buffer;

 public:
  /// Raw owning reference for queues of trivially copyable events. Adopt it at most once.
  using Handle = Buffer*;
  static Payload adopt(Handle handle) { return Payload(handle); }
  Handle release() && { return buffer_.detach(); }

  Payload() = default;

  explicit operator bool() const { return buffer_ != nullptr; }
  std::span<double> values() const { return {buffer_->values.data(), buffer_->values.size()}; }

 private:
  friend class PayloadPool;

  struct alignas(64) Buffer {
    friend void intrusive_ptr_add_ref(Buffer* buffer) { ++buffer->reference_count; }
    friend void intrusive_ptr_release(Buffer* buffer) {
      if (--buffer->reference_count == 0)
        buffer->next_free = std::exchange(*buffer->free_list, buffer);
    }

    boost::container::small_vector<double, 2> values;  ///< inline storage shares the cache line
    int reference_count;
    Buffer** free_list;
    Buffer* next_free;
  };

  explicit Payload(Buffer* buffer) : buffer_(buffer, /*add_ref=*/false) {}

  boost::intrusive_ptr<Buffer> buffer_;
};

/// Free list of payload buffers. It must outlive its payloads.
class PayloadPool {
 public:
  PayloadPool() = default;
  PayloadPool(const PayloadPool&) = delete;
  PayloadPool& operator=(const PayloadPool&) = delete;

  Payload acquire(std::size_t size) {
    if (free_list_ == nullptr)
      free_list_ = &buffers_.emplace_back(Payload::Buffer{{}, 0, &free_list_, nullptr});
    Payload payload(std::exchange(free_list_, free_list_->next_free));
    payload.buffer_->reference_count = 1;
    payload.buffer_->values.resize(size);
    return payload;
  }

 private:
  std::deque<Payload::Buffer> buffers_;
  Payload::Buffer* free_list_ = nullptr;
};

}  // namespace meshgrad
