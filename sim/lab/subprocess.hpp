#pragma once

#include <functional>
#include <string>

namespace meshgrad {

/// Runs `task` in a forked child limited to 5 s and 4 GB, so that no request can hang or crash the
/// server. Throws InputError if the task fails. The calling process must be single-threaded.
std::string run_in_subprocess(const std::function<std::string()>& task);

}  // namespace meshgrad
