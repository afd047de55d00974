#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>

#include <vector>

namespace meshgrad::live {

/// Forked child processes, one per agent. They share the parent's scenario and data through
/// copy-on-write memory, and the destructor kills them.
class ChildProcessGroup {
 public:
  ChildProcessGroup() = default;
  ChildProcessGroup(const ChildProcessGroup&) = delete;
  ChildProcessGroup& operator=(const ChildProcessGroup&) = delete;
  ~ChildProcessGroup() { kill_all(); }

  /// Forks a child that runs `body`. No other thread may be active: a lock that it held would stay
  /// locked in the child.
  void spawn_child(const std::function<void()>& body);

  pid_t get_pid(int agent) const { return children_[agent].pid; }
  /// Returns the status that waitpid reports, or nullopt while the process is running.
  std::optional<int> poll_wait_status(int agent);
  void kill_all();

 private:
  struct Child {
    pid_t pid;
    std::optional<int> status{};  ///< set once reaped, after which the pid may be reused
  };

  std::vector<Child> children_;
};

}  // namespace meshgrad::live
