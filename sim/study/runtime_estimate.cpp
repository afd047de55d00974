#include "sim/study/runtime_estimate.hpp"

#include <algorithm>
#include <chrono>

#include "sim/run/run.hpp"
#include "sim/theory/constants.hpp"

namespace meshgrad {
namespace {

using Clock = std::chrono::steady_clock;

/// Aborts a run by throwing EstimateReady once its total time can be extrapolated.
class RuntimeEstimator : public RunObserver {
 public:
  struct EstimateReady {
    double seconds;  ///< extrapolated to the complete run
  };

  double get_elapsed() const {
    return std::chrono::duration<double>(Clock::now() - start_time_).count();
  }

  void on_progress(double fraction) override {
    constexpr double kMinSampleSeconds = 0.03;
    // Setup and the first row are one-time costs, so they are not extrapolated.
    if (call_count_++ == 0) setup_seconds_ = get_elapsed();
    if (call_count_ % 16 != 1 && call_count_ > 16) return;
    const double loop_seconds = get_elapsed() - setup_seconds_;
    if (loop_seconds > kMinSampleSeconds && fraction > 0)
      throw EstimateReady{setup_seconds_ + loop_seconds / fraction};
  }

 private:
  Clock::time_point start_time_ = Clock::now();
  double setup_seconds_ = 0;
  std::int64_t call_count_ = 0;
};

double estimate_run_seconds(const Scenario& scenario, const Configuration& config) {
  const AlgorithmInstance instance =
      config.is_tuned ? scenario.make_tuned_instance(
                            config.instance_index, scenario.get_tuning_start(config.instance_index))
                      : scenario.instances[config.instance_index];
  // The optimum is computed once for all runs, so it is excluded from the timing.
  theory::get_optimum_if_needed(scenario);
  RuntimeEstimator estimator;
  try {
    run_trial(scenario, instance, 0, estimator);
  } catch (const RuntimeEstimator::EstimateReady& estimate) {
    return estimate.seconds;
  }
  return estimator.get_elapsed();
}

}  // namespace

double estimate_study_seconds(const StudyPlan& plan) {
  constexpr int kMaxSamples = 40;
  constexpr int kCandidateCount = 12;
  // Sample at random, since a fixed stride could select the same algorithm at every point.
  std::vector<const Configuration*> samples;
  for (const Configuration& config : plan.configurations()) samples.push_back(&config);
  SequentialRng(CounterRng(0)).shuffle(std::span(samples));
  samples.resize(std::min<std::size_t>(samples.size(), kMaxSamples));
  std::ranges::sort(samples);

  double total_seconds = 0;
  for (const Configuration* config : samples) {
    const auto scenario = plan.make_scenario(config->point, 0);
    const auto tuned_count = std::ssize(config->hyperparameter_names);
    const auto run_count = config->trial_count + kCandidateCount * tuned_count * tuned_count *
                                                     scenario->tuning_trial_count;
    total_seconds += static_cast<double>(run_count) * estimate_run_seconds(*scenario, *config);
  }
  return total_seconds * static_cast<double>(plan.configurations().size()) /
         static_cast<double>(samples.size());
}

}  // namespace meshgrad
