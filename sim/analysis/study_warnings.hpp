#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/analysis/comparison.hpp"

namespace meshgrad {

/// Aggregates a bounded number of distinct warnings over all sweep points of a study.
class StudyWarnings {
 public:
  /// Set `omit_missed_targets` if the output already shows which runs missed the target.
  StudyWarnings(const StudyManifest& manifest, bool omit_missed_targets)
      : manifest_(manifest), omit_missed_targets_(omit_missed_targets) {}

  void add(const Comparison& comparison);
  std::vector<std::string> format_messages() const;

 private:
  struct Entry {
    std::string label;
    std::string text;
    std::int64_t run_count;
  };

  void add_warning(const std::string& label, const std::string& text, int run_count);

  const StudyManifest& manifest_;
  bool omit_missed_targets_;
  std::map<std::string, std::int64_t> run_counts_;  ///< per algorithm label
  std::vector<Entry> warnings_;
  bool is_truncated_ = false;
};

}  // namespace meshgrad
