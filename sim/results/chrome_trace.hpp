#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sim/io/spill_buffer.hpp"
#include "sim/results/columns.hpp"

namespace meshgrad {

/// Formats one run's events for trace.json, in the Trace Event Format that Perfetto reads. The run
/// is a process, each link a thread, and each transmission a slice from its start to its arrival.
class ChromeTrace {
 public:
  /// Every event is written with a leading comma, so the header contains a first event.
  static constexpr std::string_view kHeader =
      R"({"displayTimeUnit":"ms","traceEvents":[{"ph":"M","name":"process_name","pid":0,"args":{"name":"meshgrad"}})";
  static constexpr std::string_view kFooter = "\n]}\n";

  explicit ChromeTrace(std::int64_t run_index) : process_id_(run_index + 1) {}

  void append_process_name(TextBuffer& out, const std::string& label, int trial) const;
  void append_transmission(TextBuffer& out, const TraceRow& row);

 private:
  /// Slices on one trace thread must not overlap, so a link has one track per concurrent message.
  struct Track {
    int thread_id;
    Nanoseconds busy_until;
  };

  std::int64_t process_id_;
  int track_count_ = 0;
  std::map<std::pair<int, int>, std::vector<Track>> tracks_;
};

}  // namespace meshgrad
