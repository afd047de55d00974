#include <algorithm>

#include "sim/lab/run_recording.hpp"

namespace meshgrad {
namespace {

using Span = Timeline::Span;

struct MessageArrival {
  Nanoseconds arrival = -1;  ///< kNever if every attempt was lost
  int from = -1;
  int to = -1;
};

/// Maps (round, receiver) to the last message to arrive. Receiver -1 stands for all agents.
std::map<std::pair<std::int64_t, int>, MessageArrival> find_last_arrivals(
    const RunRecording& recording) {
  std::map<std::tuple<std::int64_t, int, int>, Nanoseconds> arrivals;
  for (const Transmission& transmission : recording.messages) {
    const std::tuple key(transmission.round, transmission.receiver, transmission.sender);
    const auto entry = arrivals.try_emplace(key, kNever).first;
    if (transmission.status != Transmission::DeliveryStatus::lost)
      entry->second = transmission.arrival_time;
  }
  std::map<std::pair<std::int64_t, int>, MessageArrival> result;
  for (const auto& [message, arrival] : arrivals) {
    const auto [round, to, from] = message;
    for (MessageArrival* entry : {&result[{round, to}], &result[{round, -1}]}) {
      if (arrival > entry->arrival) *entry = {arrival, from, to};
      // Simultaneous arrivals have no unique last sender or receiver.
      if (arrival == entry->arrival && from != entry->from) entry->from = -1;
      if (arrival == entry->arrival && to != entry->to) entry->to = -1;
    }
  }
  return result;
}

}  // namespace

Timeline::Timeline(const RunRecording& recording, Nanoseconds end_time) {
  auto last_arrivals = find_last_arrivals(recording);
  std::map<std::int64_t, Nanoseconds> round_ends;
  for (int agent = 0; agent < std::ssize(recording.agents); ++agent) {
    const std::vector<RunRecording::TraceEntry>& trace = recording.agents[agent].trace;
    std::vector<Span>& agent_spans = spans.emplace_back();
    const auto add_span = [&](Span span) {
      span.end = std::min(span.end, end_time);
      if (span.start < span.end) agent_spans.push_back(span);
    };
    std::vector<Nanoseconds>& end_times = iteration_end_times.emplace_back();
    for (std::size_t row = 0; row < recording.agents[agent].x[0].size(); ++row)
      end_times.push_back(recording.summaries[row].counters.time);
    for (std::size_t s = 0; s < trace.size(); ++s) {
      const auto& [event, source_index] = trace[s];
      const auto row = static_cast<std::size_t>(event.iteration + 1);
      if (event.kind == AgentTraceEvent::Kind::computing) {
        add_span({Span::Kind::computing, event.start_time, event.end_time, source_index});
      } else if (event.kind == AgentTraceEvent::Kind::finishing) {
        if (row < end_times.size()) end_times[row] = std::min(end_times[row], event.start_time);
      } else if (last_arrivals.contains({event.round, -1})) {
        const Nanoseconds resume_time =
            s + 1 < trace.size() ? trace[s + 1].event.start_time : end_time;
        const MessageArrival& input = last_arrivals[{event.round, agent}];
        const Nanoseconds input_time =
            std::clamp(input.arrival, event.start_time, std::max(event.start_time, resume_time));
        add_span(
            {Span::Kind::awaiting_input, event.start_time, input_time, source_index, input.from});
        add_span({Span::Kind::awaiting_barrier, input_time, resume_time, source_index,
                  last_arrivals[{event.round, -1}].to});
        round_ends[event.round] =
            std::max(round_ends[event.round], std::min(resume_time, end_time));
      }
    }
    std::ranges::stable_sort(agent_spans, {}, &Span::start);
  }
  for (const auto& round : round_ends) round_end_times.push_back(round.second);
  if (round_end_times.empty()) {
    for (const IterationSummary& row : recording.summaries)
      round_end_times.push_back(row.counters.time);
  }
}

}  // namespace meshgrad
