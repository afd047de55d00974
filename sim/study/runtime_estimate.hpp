#pragma once

#include "sim/study/study_plan.hpp"

namespace meshgrad {

/// Estimates the single-threaded run time of `plan`, including tuning. Times the start of sampled
/// runs, and extrapolates those that have not ended by then to their stopping limit.
double estimate_study_seconds(const StudyPlan& plan);

}  // namespace meshgrad
