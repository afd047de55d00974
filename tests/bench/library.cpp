// C++ API benchmark for features.py. Usage: library costs|mean|actor|rows SCENARIO [KEY=VALUE]...
#include <algorithm>
#include <cmath>
#include <iostream>

#include "sim/api/meshgrad.hpp"

namespace mg = meshgrad::api;

namespace {

/// Takes gradient steps, sends x to its neighbors, and moves x toward each received vector.
class GossipActor final : public mg::Actor {
 public:
  explicit GossipActor(const Setup& setup) : x_(setup.x0), receivers_(setup.receivers) {}

  void on_start(mg::Port& port) override { port.request_gradient(x_); }
  void on_gradient(mg::Port& port, std::span<const double> gradient) override {
    const double step = port.step();
    for (std::size_t d = 0; d < x_.size(); ++d) x_[d] -= step * gradient[d];
    for (const int receiver : receivers_) port.send(receiver, 0, x_, mg::Port::Delivery::once);
    port.request_gradient(x_);
  }
  void on_message(mg::Port& /*port*/, int /*sender*/, std::int64_t /*tag*/,
                  std::span<const double> values) override {
    for (std::size_t d = 0; d < x_.size(); ++d) x_[d] += 0.1 * (values[d] - x_[d]);
  }
  std::span<const double> x() const override { return x_; }

 private:
  std::vector<double> x_;
  std::vector<int> receivers_;
};

/// (x − c_i)²/2, where c_i is ±1 for an even number of agents.
mg::Costs make_quadratic_costs(bool with_mean) {
  mg::Costs costs{.value = [](int i, auto x) { return std::pow(x[0] - (i % 2 * 2 - 1), 2) / 2; },
                  .gradient = [](int i, auto x, auto out) { out[0] = x[0] - (i % 2 * 2 - 1); }};
  if (with_mean) {
    costs.mean_value = [](auto x) { return (x[0] * x[0] + 1) / 2; };
    costs.mean_gradient = [](auto x, auto out) { out[0] = x[0]; };
  }
  return costs;
}

void run_benchmark(const std::string& mode, const std::string& scenario,
                   std::span<char*> overrides) {
  auto simulation = mg::Simulation::from_file(scenario);
  for (const char* assignment : overrides) simulation.set(assignment);
  if (mode == "costs" || mode == "mean") {
    simulation.use_costs(make_quadratic_costs(mode == "mean"));
  } else if (mode == "actor") {
    simulation.add_actor("own",
                         [](const auto& setup) { return std::make_unique<GossipActor>(setup); });
  }
  double max_msd = 0;
  const auto on_row = [&](const mg::Row& row) {
    max_msd = std::max(max_msd, row.columns.at("msd"));
  };
  const auto results = mode == "rows" ? simulation.run(on_row) : simulation.run();
  if (results.at(0).status != "finished") throw std::runtime_error(results[0].status);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc < 3) throw std::invalid_argument("Expected a mode and a scenario file.");
    run_benchmark(argv[1], argv[2], std::span(argv, argc).subspan(3));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
