#include "sim/lab/run_recording.hpp"

namespace meshgrad {
namespace {

void append_point(RunRecording::Trajectory& trajectory, std::span<const double> vector) {
  for (std::size_t d = 0; d < std::min(vector.size(), trajectory.size()); ++d)
    trajectory[d].push_back(vector[d]);
}

void append_mean_point(RunRecording::Trajectory& trajectory, std::span<const double> rows,
                       int agent_count) {
  if (rows.empty()) return;
  std::vector<double> mean(rows.size() / agent_count);
  average_rows(rows, mean);
  append_point(trajectory, mean);
}

}  // namespace

void RunRecording::on_row(const IterationSummary& summary, const AgentStates& states,
                          const AgentIndexMap& index_map) {
  summaries.push_back(summary);
  const int agent_count = index_map.adjacency().agent_count();
  for (int index = 0; index < agent_count; ++index) {
    const auto get_agent_slice = [&](std::span<const double> values) {
      return values.subspan(values.size() / agent_count * index, values.size() / agent_count);
    };
    AgentRecord& agent = agents[index_map.to_original_agent(index)];
    append_point(agent.x, get_agent_slice(states.x));
    append_point(agent.tracker, get_agent_slice(states.tracker));
  }
  append_mean_point(mean_x, states.x, agent_count);
  append_mean_point(mean_tracker, states.tracker, agent_count);
  append_mean_point(mean_tracked, states.tracked, agent_count);
}

void RunRecording::on_transmission(const Transmission& transmission) {
  constexpr std::size_t kMaxMessages = 250'000;
  if (messages.size() == kMaxMessages) {
    throw InputError(errc::limit_exceeded, {},
                     "the run exceeds the lab's limit of {} messages. Use fewer iterations or "
                     "agents.",
                     kMaxMessages);
  }
  messages.push_back(
      {transmission, intern_source({{}, {std::from_range, transmission.variable_names}})});
  messages.back().variable_names = {};
}

void RunRecording::on_agent_event(const AgentTraceEvent& event) {
  SourceReference source;
  // Negative iterations run the initializers, whose line numbers do not refer to the update rule.
  if (event.kind == AgentTraceEvent::Kind::computing && event.iteration >= 0) {
    source.lines = event.phase->gradient_lines;
  } else if (event.kind == AgentTraceEvent::Kind::sending) {
    source.names = event.phase->variable_names;
    for (const Transfer& transfer : event.phase->transfers) {
      if (event.iteration >= 0) source.lines.push_back(transfer.line);
    }
  }
  std::vector<TraceEntry>& trace = agents[event.agent].trace;
  trace.push_back({event, intern_source(std::move(source))});
  trace.back().event.phase = nullptr;
}

int RunRecording::intern_source(SourceReference source) {
  const auto [it, is_new] = source_indices_.try_emplace(source, sources.size());
  if (is_new) sources.push_back(std::move(source));
  return it->second;
}

}  // namespace meshgrad
