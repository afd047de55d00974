#include <fmt/format.h>

#include <cstdio>

#include "sim/cli/commands.hpp"
#include "sim/lab/lab.hpp"

namespace meshgrad {

void execute_lab_command(const LabOptions& options) {
  if (!options.scenario && !options.overrides.empty()) {
    throw InputError(errc::ineffective_key, {"--set"},
                     "requires a scenario file. Specify one, or use the lab's controls.");
  }
  Lab lab(options.scenario ? std::optional(read_scenario(*options.scenario, options.overrides))
                           : std::nullopt);
  const auto print_address = [](int port) {
    fmt::print("The lab is at http://127.0.0.1:{}/ (Ctrl-C to stop).\n", port);
    std::fflush(stdout);
  };
  const HttpHandler handler = std::bind_front(&Lab::handle_request, &lab);
  constexpr int kDefaultPort = 8642;
  const int port = options.port.value_or(kDefaultPort);
  const std::error_code error = serve_http(port, print_address, handler);
  if (!options.port) throw std::system_error(serve_http(0, print_address, handler), "listen");
  throw InputError(errc::invalid_value, {"--port"},
                   "cannot listen on port {}: {}. Choose another port, or omit --port.", port,
                   error.message());
}

}  // namespace meshgrad
