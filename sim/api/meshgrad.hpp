// Public C++ API of meshgrad: runs a scenario, reports its rows, and accepts user-defined costs and
// actors. This header depends only on the standard library. See docs/library.md.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace meshgrad::api {

/// Invalid input. `what()` is the message that the command-line program prints.
struct InputError : std::invalid_argument {
  using std::invalid_argument::invalid_argument;

  std::string code;                 ///< identifies the cause, such as "unknown_key"
  std::string file;                 ///< or the option or method that supplied the input
  int line = 0;                     ///< 1-based; 0 if unknown
  std::string key;                  ///< dotted key, as in `--set`; may be empty
  std::vector<std::string> values;  ///< the variable parts of the message
};

/// One logged iteration of one run.
struct Row {
  std::string algorithm;
  int trial = 0;
  /// The value of each swept key, formatted as in the result files.
  std::map<std::string, std::string> swept;
  /// The columns of metrics.csv by name, from `iteration` on. Undefined values are omitted.
  std::map<std::string, double> columns;
  std::vector<std::vector<double>> x;  ///< the iterate of each agent that has not crashed
};

/// The result of one run.
struct Result {
  Row last;
  std::string status;                    ///< finished, reached, diverged or stalled
  std::map<std::string, double> steady;  ///< means of msd, gap and loss over the last quarter
  std::map<std::string, double> tuned;   ///< the selected value of each `tune` hyperparameter
  bool can_be_biased = false;
  std::vector<std::string> notes;       ///< warnings that affect the interpretation of the result
  std::vector<std::string> note_codes;  ///< one per note, such as "substituted_values"
  /// The numeric columns of summary.csv by name, from `iteration` on. Empty cells are omitted.
  std::map<std::string, double> columns;
};

/// The ranking of the algorithms at one sweep point.
struct Comparison {
  std::map<std::string, std::string> swept;
  std::string metric;                 ///< the column that ranks; empty if none is informative
  std::optional<std::string> leader;  ///< has the best mean
  std::optional<std::string> winner;  ///< the leader, if its lead is significant
  std::string verdict;                ///< the sentence that the command-line program prints
  /// The numeric columns of comparison.csv, by algorithm and name. Empty cells are omitted.
  std::map<std::string, std::map<std::string, double>> columns;
};

struct StudyOptions {
  /// 0 means one per core. Unless it is 1, costs and actor makers are called concurrently.
  int threads = 1;
  /// If not empty, receives the same files as `meshgrad run --out`.
  std::filesystem::path output_directory{};
  bool overwrite = false;  ///< as `--force`
  bool resume = false;     ///< as `--resume`
  /// Receives each row on the calling thread, ordered by sweep point, algorithm and trial.
  std::function<void(const Row&)> watch{};
  /// A stop request abandons the runs in progress at their next iteration.
  std::stop_token stop_token{};
};

struct Study {
  /// The finished runs, ordered by sweep point, algorithm and trial.
  std::vector<Result> results;
  std::vector<Comparison> comparisons;  ///< one per sweep point; empty if canceled
  bool is_canceled = false;
};

/// The agents' local costs f_i. The global cost F is their mean.
struct Costs {
  int dimension = 1;
  std::function<double(int agent, std::span<const double> x)> value{};
  std::function<void(int agent, std::span<const double> x, std::span<double> out)> gradient{};
  /// The minimizer of F, if known. Required for the `msd` and `gap` metrics.
  std::vector<double> optimum{};
  /// The constants `L` and `mu`. Required only if a step formula uses them.
  std::optional<double> smoothness{};
  std::optional<double> convexity{};
  /// Optional F and ∇F. Without them, metrics call `value` and `gradient` for each pair of agents.
  std::function<double(std::span<const double> x)> mean_value{};
  std::function<void(std::span<const double> x, std::span<double> out)> mean_gradient{};
  /// Optional stochastic gradients, which algorithms then use instead of `gradient`. `x` and `out`
  /// have one row per element of `agents`. `seed` identifies the trial and the draw, and is equal
  /// for all algorithms. Derive each agent's sample from `seed` and its id only.
  std::function<void(std::span<const int> agents, std::span<const double> x, std::uint64_t seed,
                     std::span<double> out)>
      sample_gradients{};
};

/// The simulator's services for an actor. No method calls back into the actor before it returns.
class Port {
 public:
  enum class Delivery {
    once,      ///< sent once, so it may be lost
    reliable,  ///< retransmitted until it is delivered
  };

  /// Sends a non-empty `numbers` along a link. Messages may be reordered. `tag` is user-defined.
  virtual void send(int receiver, std::int64_t tag, std::span<const double> numbers,
                    Delivery delivery) = 0;
  /// Whether a message to `receiver` would be queued behind earlier messages.
  virtual bool is_busy(int receiver) const = 0;
  /// Queues the computation of a stochastic gradient at `x`. `on_gradient` receives the result.
  virtual void request_gradient(std::span<const double> x) = 0;
  /// Schedules a call of `on_timer` with `tag` after `delay` of simulated time.
  virtual void set_timer(std::chrono::nanoseconds delay, std::int64_t tag) = 0;
  /// The algorithm's step size at k, the zero-based index of this agent's latest gradient.
  virtual double step() = 0;

 protected:
  ~Port() = default;
};

/// One agent of an asynchronous method. Span arguments are valid only during the call.
class Actor {
 public:
  /// The arguments of an ActorMaker.
  struct Setup {
    int agent;
    int agents;
    std::vector<double> x0;
    std::vector<int> receivers;
    std::map<int, double> weights;  ///< row of W, keyed by this agent and each sender
    std::uint64_t seed;             ///< specific to this agent and trial
  };

  virtual ~Actor() = default;

  virtual void on_start(Port& port) = 0;
  virtual void on_gradient(Port& port, std::span<const double> gradient) = 0;
  virtual void on_message(Port& port, int sender, std::int64_t tag,
                          std::span<const double> numbers) = 0;
  virtual void on_timer(Port& /*port*/, std::int64_t /*tag*/) {}
  /// The current iterate, from which the metrics are computed.
  virtual std::span<const double> x() const = 0;
};

using ActorMaker = std::function<std::unique_ptr<Actor>(const Actor::Setup&)>;

/// A scenario with optional user-defined costs and actors. Invalid input throws InputError.
class Simulation {
 public:
  static Simulation from_file(const std::filesystem::path& file);
  /// Paths in `text` are relative to the working directory.
  static Simulation from_yaml(const std::string& text);

  /// Applies an override in the syntax of `--set`, such as "network.loss=5%".
  Simulation& set(const std::string& assignment);
  /// Replaces the scenario's problem, whose section may then contain only `x0` and `noise`.
  Simulation& use_costs(Costs costs);
  /// Registers an algorithm that the scenario can select as `kind`.
  Simulation& add_actor(const std::string& kind, const ActorMaker& make);

  /// Runs on the calling thread and writes no files. Results are ordered by sweep point, algorithm
  /// and trial. `watch` receives each row; an exception from it ends the run and propagates.
  std::vector<Result> run(const std::function<void(const Row&)>& watch = {}) const;

  /// As run(), with threads, result files, cancellation and a comparison of the algorithms.
  Study run_study(const StudyOptions& options = {}) const {
    // Inline, because the internals of std::stop_token can differ between standard libraries.
    return run_study(options, [&] { return options.stop_token.stop_requested(); });
  }

 private:
  struct Input;
  explicit Simulation(std::shared_ptr<const Input> input) : input_(std::move(input)) {}
  Study run_study(const StudyOptions& options, std::function<bool()> is_stop_requested) const;

  std::shared_ptr<const Input> input_;
};

}  // namespace meshgrad::api

#pragma GCC visibility pop
