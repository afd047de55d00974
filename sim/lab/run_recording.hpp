#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/run/run.hpp"

namespace meshgrad {

/// Records the metrics, iterates, agent events and messages of one traced run for replay.
class RunRecording : public RunObserver {
 public:
  /// The rule's source lines that an event executes, and the variables that they assign.
  struct SourceReference {
    std::vector<int> lines;
    std::vector<std::string> names;
    auto operator<=>(const SourceReference&) const = default;
  };
  struct TraceEntry {
    AgentTraceEvent event;  ///< its phase pointer is null, because it would dangle
    int source_index;
  };
  /// Its variable_names are cleared; the source has a copy.
  struct MessageRecord : Transmission {
    int source_index;
  };
  /// The first two components of a vector at each logged iteration.
  using Trajectory = std::array<std::vector<double>, 2>;
  struct AgentRecord {
    Trajectory x;
    Trajectory tracker;
    std::vector<TraceEntry> trace;
  };

  explicit RunRecording(int agent_count) : agents(agent_count) {}

  void on_row(const IterationSummary& summary, const AgentStates& states,
              const AgentIndexMap& index_map) override;
  void on_transmission(const Transmission& transmission) override;
  void on_agent_event(const AgentTraceEvent& event) override;

  std::vector<IterationSummary> summaries;
  std::vector<AgentRecord> agents;
  Trajectory mean_x;
  Trajectory mean_tracker;
  Trajectory mean_tracked;
  std::vector<MessageRecord> messages;
  std::vector<SourceReference> sources;

 private:
  /// Returns the index of `source` in `sources`, appending it if it is new.
  int intern_source(SourceReference source);

  std::map<SourceReference, int> source_indices_;
};

/// The intervals in which each agent computes or waits, derived from a RunRecording.
struct Timeline {
  struct Span {
    /// After sending, an agent waits for its inputs and then, under a barrier, for all agents.
    enum class Kind { computing, awaiting_input, awaiting_barrier };

    Kind kind;
    Nanoseconds start;
    Nanoseconds end;
    int source_index;
    int peer = -1;  ///< last sender, or last agent at the barrier; -1 in a tie
  };

  /// Spans are clipped to `end_time`.
  Timeline(const RunRecording& recording, Nanoseconds end_time);

  /// Per agent, sorted by start time.
  std::vector<std::vector<Span>> spans;
  /// Per agent, the time at which it completed each logged iteration.
  std::vector<std::vector<Nanoseconds>> iteration_end_times;
  /// When the last agent finished each round or, in a run without rounds, each iteration.
  std::vector<Nanoseconds> round_end_times;
};

}  // namespace meshgrad
