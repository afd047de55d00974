#pragma once

#include <mutex>

namespace meshgrad {

/// A value that is computed once, on first use, by any thread.
template <class T>
class Lazy {
 public:
  template <class Compute>
  const T& get(const Compute& compute) const {
    std::call_once(once_, [&] { value_ = compute(); });
    return value_;
  }

 private:
  mutable std::once_flag once_;
  mutable T value_{};
};

}  // namespace meshgrad
