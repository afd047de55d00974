// Memory limits of this process, used to reject oversized input before allocating.
#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "sim/core/error.hpp"

namespace meshgrad {

/// Allocations below this size in bytes skip the check, which reads /proc.
inline constexpr double kMinCheckedBytes = 8e6;

/// The limit with the fewest free bytes among physical memory, `ulimit -v`, `ulimit -d` and the
/// cgroup limit. All sizes are in bytes.
struct MemoryBudget {
  static MemoryBudget query_system();

  double limit;
  double used;                   ///< this process's usage that counts toward `limit`
  std::string_view description;  ///< for messages, such as "ulimit -v allows"
  double bytes_per_thread;       ///< usage of an idle thread

  double get_free_bytes() const { return limit - used; }
  /// Throws an InputError stating that `subject` needs `bytes`, followed by `hint`.
  [[noreturn]] void throw_out_of_memory(const SourceLocation& location, double bytes,
                                        std::string_view subject, std::string_view hint) const;
};

/// Throws an InputError unless `bytes` of memory are available for `subject`.
void check_memory(const SourceLocation& location, double bytes, std::string_view subject,
                  std::string_view hint);

/// Returns the smallest memory limit of a process's cgroups and their ancestors. `cgroup_file` is
/// normally /proc/self/cgroup, and `mount_point` is /sys/fs/cgroup.
std::optional<double> read_cgroup_limit(const std::filesystem::path& cgroup_file,
                                        const std::filesystem::path& mount_point);

/// Throws if `agent_count` × `dimension` exceeds the size limit. Call it before allocating.
void check_state_size(const SourceLocation& location, int agent_count, std::int64_t dimension);

}  // namespace meshgrad
