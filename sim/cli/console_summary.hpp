#pragma once

#include <map>
#include <string>

#include "sim/analysis/study_warnings.hpp"
#include "sim/cli/text_table.hpp"
#include "sim/study/study_plan.hpp"

namespace meshgrad {

/// The summary that `meshgrad run` prints at the end. To bound its length it has, as the sweep
/// grows, a table per point, then a line per point, then only win counts.
class ConsoleSummary {
 public:
  explicit ConsoleSummary(const StudyPlan& plan);

  void add_comparison(const Comparison& comparison);
  std::string to_string() const;

 private:
  const StudyPlan& plan_;
  std::string body_;
  TextTable rows_;  ///< combined table of all sweep points that have no ranking
  std::map<std::string, int> win_counts_;
  StudyWarnings warnings_;
};

}  // namespace meshgrad
