#include "sim/live/child_process_group.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <system_error>

namespace meshgrad::live {
namespace {

/// Leaves through _exit, so the child never flushes the parent's buffers or runs its destructors.
[[noreturn]] void run_child_and_exit(std::size_t agent, const std::function<void()>& body) {
  // Ctrl-C signals the process group. The parent handles it, and children exit with the parent.
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGTERM, SIG_DFL);
  // The parent's listening socket and output directory lock must not outlive the parent.
#ifdef __linux__
  closefrom(STDERR_FILENO + 1);
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // also kills a stopped or busy child
#else
  for (int descriptor = getdtablesize(); --descriptor > STDERR_FILENO;) close(descriptor);
#endif
  try {
    body();
    _exit(0);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "meshgrad: agent %zu: %s\n", agent, error.what());
  } catch (...) {
    std::fprintf(stderr, "meshgrad: agent %zu: unknown exception\n", agent);
  }
  _exit(1);
}

}  // namespace

void ChildProcessGroup::spawn_child(const std::function<void()>& body) {
  std::signal(SIGCHLD, SIG_DFL);  // an inherited SIG_IGN would reap children and free their pids
  const pid_t pid = fork();
  if (pid < 0) {
    throw std::system_error(errno, std::generic_category(),
                            fmt::format("cannot start a process for agent {}", children_.size()));
  }
  if (pid == 0) run_child_and_exit(children_.size(), body);
  children_.push_back({pid});
}

std::optional<int> ChildProcessGroup::poll_wait_status(int agent) {
  Child& child = children_[agent];
  if (int status = 0; !child.status && waitpid(child.pid, &status, WNOHANG) == child.pid) {
    child.status = status;
  }
  return child.status;
}

void ChildProcessGroup::kill_all() {
  for (const Child& child : children_) {
    if (!child.status) kill(child.pid, SIGKILL);
  }
  for (Child& child : children_) {
    if (child.status) continue;
    while (waitpid(child.pid, &child.status.emplace(), 0) < 0 && errno == EINTR) {
    }
  }
}

}  // namespace meshgrad::live
