#include <atomic>
#include <ranges>
#include <thread>

#include "sim/analysis/study_warnings.hpp"
#include "sim/results/callback_sink.hpp"
#include "sim/results/csv_row.hpp"
#include "sim/results/result_table_reader.hpp"
#include "tests/support/helpers.hpp"

namespace meshgrad::testing {
namespace {

StudyManifest make_single_run_manifest() {
  return {.sweep = Sweep(nullptr),
          .points = {{std::nullopt, 0}},
          .configurations = {{0, 0, "dsgd", 1, false, false, false}}};
}

std::string format_summary(const std::string& label, const SummaryRow& row) {
  TextBuffer out;
  append_csv_row(out, label + ",0", row);
  return fmt::to_string(out);
}

/// Writes a summary.csv with the single `line`, and reads it as trial 0 of dsgd.
SummaryRow parse_summary(const std::string& line) {
  const TemporaryDirectory directory;
  directory.write_file("summary.csv",
                       make_csv_header("algorithm,trial", SummaryRow{}) + "\n" + line + "\n");
  return open_summary_table(directory.get_path(""), make_single_run_manifest())(0, 0);
}

}  // namespace

TEST_SUITE_BEGIN("study");

TEST_CASE("a summary row round-trips through summary.csv") {
  SummaryRow row{.last = {7, 0.1, 14, 1, 2, 3, 4, 0.5, std::nullopt, {HUGE_VAL}, 6},
                 .status = RunStatus::stalled,
                 .is_unconverged = false,
                 .step = "min(1, 2/k)",
                 .has_left_interval = true,
                 .notes = {{"first", "Agent \"a [b]\", crashed."}, {"second", "One. Two."}}};
  const std::string line = format_summary("dsgd", row);
  CHECK(line.starts_with("dsgd,0,7,0.1,14,1,2,3,4,0.5,,inf,,"));
  const SummaryRow parsed = parse_summary(line);
  CHECK(format_summary("dsgd", parsed) == line);
  REQUIRE(parsed.notes.size() == 2);
  CHECK(parsed.notes[0].message == row.notes[0].message);
  CHECK(parsed.notes[1].code == "second");
}

TEST_CASE("a note without a code is read as one warning") {
  const SummaryRow parsed = parse_summary(format_summary("dsgd", {}) + "One. Two.");
  REQUIRE(parsed.notes.size() == 1);
  CHECK(parsed.notes[0].message == "One. Two.");
  CHECK(parsed.notes[0].affects_result());
}

TEST_CASE("the note of version 0.1.0 about predicted_msd is read with its code") {
  const SummaryRow parsed = parse_summary(
      format_summary("dsgd", {}) +
      "One. The system is too large for predicted_msd in a run. `meshgrad inspect` goes further.");
  REQUIRE(parsed.notes.size() == 2);
  CHECK_FALSE(parsed.notes[0].affects_result());
  CHECK(parsed.notes[1].message == "One.");
}

TEST_CASE("the callback sink finally delivers a finished job behind an abandoned one") {
  std::vector<int> trials;
  CallbackSink sink([&](const Job& job, auto, auto) { trials.push_back(job.trial); });
  const auto abandoned = sink.make_writer({0, 0});
  std::jthread([writer = sink.make_writer({0, 1})] {
    writer->write_metrics({}, {});
    writer->commit({0, 1});
  }).join();
  sink.deliver_rows();
  CHECK(trials.empty());
  sink.deliver_rows(/*is_final=*/true);
  CHECK(trials == std::vector{1});
}

TEST_CASE("a summary row with another label or an empty time is rejected") {
  check_error([] { parse_summary(format_summary("gt_dsgd", {})); }, errc::corrupt_results,
              {"summary.csv:2"});
  SummaryRow row;
  row.last.time = std::nan("");
  check_error([&] { parse_summary(format_summary("dsgd", row)); }, errc::corrupt_results);
}

TEST_CASE("a study reports that it has omitted warnings") {
  const StudyManifest manifest = make_single_run_manifest();
  const auto format_messages = [&](int note_count) {
    SummaryRow row;
    for (int i = 0; i < note_count; ++i) row.notes.emplace_back("code", std::to_string(i));
    StudyWarnings warnings(manifest, false);
    compare_algorithms(
        manifest, [&](int, int) { return row; },
        [&](const Comparison& comparison) { warnings.add(comparison); });
    return warnings.format_messages();
  };
  CHECK(format_messages(8).size() == 8);
  const std::vector<std::string> messages = format_messages(10);
  REQUIRE(messages.size() == 9);
  CHECK(messages.back().contains("summary.csv"));
}

TEST_CASE("the callback sink orders the rows of several threads, with a bounded queue") {
  constexpr int kJobCount = 3;
  constexpr int kRowCount = 50;
  std::vector<std::int64_t> delivered;
  std::atomic<std::size_t> written_count = 0;
  std::size_t max_backlog = 0;
  const auto record_row = [&](const Job& job, const MetricsRow& row, std::span<const double>) {
    delivered.push_back(job.trial * kRowCount + row.iteration);
    max_backlog = std::max(max_backlog + delivered.size(), written_count.load()) - delivered.size();
  };
  CallbackSink sink(record_row, /*max_queued_bytes=*/1);
  std::vector<std::jthread> threads;
  for (int trial = 0; trial < kJobCount; ++trial) {
    threads.emplace_back([&, trial, writer = sink.make_writer({0, trial})] {
      for (MetricsRow row{}; row.iteration < kRowCount; ++row.iteration, ++written_count) {
        writer->write_metrics(row, {});
      }
      writer->commit({0, trial});
    });
  }
  while (delivered.size() < kJobCount * kRowCount) {
    sink.deliver_rows();
    std::this_thread::yield();
  }
  CHECK(std::ranges::equal(delivered, std::views::iota(0, kJobCount * kRowCount)));
  CHECK(max_backlog <= 2 * kJobCount);
}

TEST_SUITE_END();
}  // namespace meshgrad::testing
