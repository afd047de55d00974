// Compares a user-defined asynchronous method with GT-DSGD, on a user-defined cost and lossy ring.
#include <cmath>
#include <cstdio>
#include <future>
#include <meshgrad/meshgrad.hpp>
#include <random>
#include <thread>

namespace mg = meshgrad::api;

/// Mixes the latest received iterates, takes a gradient step and sends the result, without waiting.
class StaleDsgd : public mg::Actor {
 public:
  explicit StaleDsgd(const Setup& setup) : setup_(setup), x_(setup.x0) {
    for (const auto& [sender, weight] : setup.weights) last_received_[sender] = x_;
  }

  void on_start(mg::Port& port) override { port.request_gradient(x_); }

  void on_gradient(mg::Port& port, std::span<const double> gradient) override {
    last_received_[setup_.agent] = x_;
    for (std::size_t d = 0; d < x_.size(); ++d) {
      x_[d] = -port.step() * gradient[d];
      for (const auto& [sender, weight] : setup_.weights)
        x_[d] += weight * last_received_[sender][d];
    }
    for (const int receiver : setup_.receivers) {
      port.send(receiver, 0, x_, mg::Port::Delivery::once);
    }
    port.request_gradient(x_);
  }

  void on_message(mg::Port& /*port*/, int sender, std::int64_t /*tag*/,
                  std::span<const double> values) override {
    last_received_[sender].assign(values.begin(), values.end());
  }

  std::span<const double> x() const override { return x_; }

 private:
  Setup setup_;
  std::vector<double> x_;
  std::map<int, std::vector<double>> last_received_;
};

mg::Simulation make_simulation() {
  auto simulation = mg::Simulation::from_yaml(R"(
    trials: 3
    topology: {kind: ring, nodes: 5}
    network: {latency: 5ms, loss: 2%, compute: 1ms}
    algorithms:
      - {kind: gt_dsgd, step: 0.2}
      - {kind: stale_dsgd, step: 0.02}
    stop: {time: 10s}
  )");

  // Agent i has the cost log cosh(x - i), so the mean over agents 0 to 4 has its minimum at 2.
  mg::Costs costs{
      .value = [](int i, auto x) { return std::log(std::cosh(x[0] - i)); },
      .gradient = [](int i, auto x, auto out) { out[0] = std::tanh(x[0] - i); },
      .optimum = {2},
  };

  costs.sample_gradients = [](auto agents, auto x, std::uint64_t seed, auto out) {
    for (std::size_t row = 0; row < agents.size(); ++row) {
      std::mt19937_64 generator(seed + agents[row]);
      const double noise = std::normal_distribution(0.0, 0.001)(generator);
      out[row] = std::tanh(x[row] - agents[row]) + noise;
    }
  };

  simulation.use_costs(costs);
  simulation.add_actor("stale_dsgd",
                       [](const auto& setup) { return std::make_unique<StaleDsgd>(setup); });
  return simulation;
}

void print_row(const mg::Row& row) {
  if (row.trial != 0 || row.columns.at("iteration") != 10) return;
  std::printf("%s at %.3f s: msd %.2f\n", row.algorithm.c_str(), row.columns.at("time"),
              row.columns.at("msd"));
}

void run_comparison(const mg::Simulation& simulation, const std::stop_token& stop_token) {
  const mg::Study study = simulation.run_study({
      .threads = 2,
      .output_directory = "results/example",
      .overwrite = true,
      .watch = print_row,
      .stop_token = stop_token,
  });
  for (const mg::Comparison& comparison : study.comparisons) std::puts(comparison.verdict.c_str());

  for (const mg::Result& result : study.results) {
    if (result.last.trial != 0) continue;
    std::printf("%s %s: agent 2 is at %.2f\n", result.last.algorithm.c_str(), result.status.c_str(),
                result.last.x[2][0]);
  }
}

int main() {
  // Cancels the study if it takes more than a minute.
  std::stop_source stop_source;
  std::promise<void> completion;
  const std::jthread watchdog([&stop_source, completed = completion.get_future()] {
    completed.wait_for(std::chrono::minutes(1));
    stop_source.request_stop();
  });

  int exit_status = 0;
  try {
    run_comparison(make_simulation(), stop_source.get_token());
  } catch (const mg::InputError& error) {
    std::fprintf(stderr, "%s [%s]\n", error.what(), error.code.c_str());
    exit_status = 2;
  }
  completion.set_value();
  return exit_status;
}
