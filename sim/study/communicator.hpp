#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace meshgrad {

/// Sends strings between MPI ranks; the only class that calls MPI. Use it on the main thread only.
class Communicator {
 public:
  /// Returns null unless an MPI launcher started this process as one of several ranks.
  static std::unique_ptr<Communicator> create();

  virtual ~Communicator() = default;

  virtual int rank() const = 0;
  virtual int rank_count() const = 0;
  /// Messages between a pair of ranks arrive in order.
  virtual void send(int destination, std::string_view message) = 0;
  virtual std::string receive(int source) = 0;
  /// Returns a rank that has a pending message, if any. Does not block.
  virtual std::optional<int> poll() = 0;
  /// Terminates all ranks with exit code `status`.
  virtual void abort(int status) = 0;
};

}  // namespace meshgrad
