#pragma once

#include <filesystem>
#include <span>

#include "sim/study/study_plan.hpp"

namespace meshgrad {

/// Saves the ReportMetadata of a study that has just finished, then writes its report.
void report_study(const StudyPlan& plan, const std::filesystem::path& directory);

/// Writes report.html and figures/ using only the files in `directory`. A large sweep has curves
/// for a sample of its points, which includes `requested_points`.
void write_report(const std::filesystem::path& directory,
                  std::span<const int> requested_points = {});

}  // namespace meshgrad
