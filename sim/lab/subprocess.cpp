#include "sim/lab/subprocess.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include "sim/core/error.hpp"
#include "sim/core/sanitizer.hpp"

namespace meshgrad {
namespace {

constexpr unsigned kTimeoutSeconds = 5;
constexpr int kTaskFailedStatus = 2;

/// Repeats a system call that a signal interrupted.
auto retry_on_interrupt(const auto& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t size = retry_on_interrupt([&] { return write(fd, bytes.data(), bytes.size()); });
    if (size < 0) return false;
    bytes.remove_prefix(size);
  }
  return true;
}

void limit_memory() {
  if (kIsSanitized) return;
  constexpr rlim_t kMaxMemoryBytes = 4'000'000'000;
  const rlimit limit{kMaxMemoryBytes, kMaxMemoryBytes};
  setrlimit(RLIMIT_AS, &limit);  // fails only if the hard limit is already lower
}

[[noreturn]] void run_child(const std::function<std::string()>& task, int output_fd) {
  std::signal(SIGALRM, SIG_DFL);
  alarm(kTimeoutSeconds);
  limit_memory();
  int status = kTaskFailedStatus;
  std::string output;
  try {
    output = task();
    status = 0;
  } catch (const std::bad_alloc&) {
    output = "the run exceeds the lab's memory limit. Reduce its size, or use `meshgrad run`.";
  } catch (const std::exception& error) {
    output = error.what();
  }
  _exit(write_all(output_fd, output) ? status : 1);
}

}  // namespace

std::string run_in_subprocess(const std::function<std::string()>& task) {
  std::array<int, 2> pipe_fds{};
  if (pipe(pipe_fds.data()) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  // If SIGCHLD is inherited as ignored, the kernel discards the child's exit status.
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fork();
  const int fork_error = errno;
  if (child == 0) {
    close(pipe_fds[0]);
    run_child(task, pipe_fds[1]);
  }
  close(pipe_fds[1]);
  std::string output;
  std::array<char, 1 << 16> buffer{};
  const auto read_chunk = [&] { return read(pipe_fds[0], buffer.data(), buffer.size()); };
  for (ssize_t size = 0; (size = retry_on_interrupt(read_chunk)) > 0;)
    output.append(buffer.data(), size);
  close(pipe_fds[0]);
  if (child < 0) throw std::system_error(fork_error, std::generic_category(), "fork");

  int status = 0;
  if (retry_on_interrupt([&] { return waitpid(child, &status, 0); }) < 0)
    throw std::system_error(errno, std::generic_category(), "waitpid");
  if (WIFEXITED(status) && WEXITSTATUS(status) == 0) return output;
  if (WIFEXITED(status) && WEXITSTATUS(status) == kTaskFailedStatus)
    throw InputError(errc::invalid_value, {}, "{}", output);
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
    throw InputError(errc::no_termination, {},
                     "the run exceeds the lab's timeout of {} s. Use fewer iterations or agents, "
                     "or use `meshgrad run`.",
                     kTimeoutSeconds);
  }
  throw InputError(errc::missing_value, {}, "the simulation process terminated without a result.");
}

}  // namespace meshgrad
