#pragma once

#include <string>
#include <vector>

#include "sim/report/report_results.hpp"

namespace meshgrad {

/// Generated prose that summarizes the results of a study.
struct ReportSummary {
  static ReportSummary from_results(const ReportResults& results);

  template <class... Values>
  void add_sentence(fmt::format_string<const Values&...> format, const Values&... values) {
    sentences.push_back(fmt::format(format, values...));
  }

  std::string headline;
  std::vector<std::string> sentences{};
};

}  // namespace meshgrad
