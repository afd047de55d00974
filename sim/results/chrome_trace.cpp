#include "sim/results/chrome_trace.hpp"

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sim/io/json.hpp"

namespace meshgrad {

void ChromeTrace::append_process_name(TextBuffer& out, const std::string& label, int trial) const {
  const Json event{{"ph", "M"},
                   {"name", "process_name"},
                   {"pid", process_id_},
                   {"args", {{"name", fmt::format("{}, trial {}", label, trial)}}}};
  out.append(",\n" + dump_json(event, -1));
}

void ChromeTrace::append_transmission(TextBuffer& out, const TraceRow& row) {
  const Transmission& message = row.message;
  std::vector<Track>& tracks = tracks_[{message.sender, message.receiver}];
  auto track = std::ranges::find_if(
      tracks, [&](const Track& existing) { return existing.busy_until <= message.start_time; });
  if (track == tracks.end()) {
    track = tracks.insert(track, {++track_count_, 0});
    out.append(fmt::format(
        ",\n"
        R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":"{} to {}"}}}})",
        process_id_, track->thread_id, message.sender, message.receiver));
  }
  track->busy_until = message.arrival_time;
  // Timestamps are in microseconds. Vector names are identifiers, so they need no JSON escaping.
  const Nanoseconds duration = message.arrival_time - message.start_time;
  fmt::format_to(
      fmt::appender(out),
      FMT_COMPILE(",\n"
                  R"({{"ph":"X","name":"{}{}{}","pid":{},"tid":{},"ts":{}.{:03},"dur":{}.{:03},)"
                  R"("args":{{"iteration":{},"attempt":{},"count":{},"bytes":{}}}}})"),
      fmt::join(message.variable_names, " "), message.variable_names.empty() ? "" : " ",
      row.get_status_name(), process_id_, track->thread_id, message.start_time / 1000,
      message.start_time % 1000, duration / 1000, duration % 1000, message.iteration,
      message.attempt, message.attempt_count, message.bytes);
}

}  // namespace meshgrad
