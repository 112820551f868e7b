#include "run/worker/stop_condition.hpp"

#include <cmath>

namespace hotsoak {

bool StopCondition::is_met(std::size_t samples, Seconds elapsed, const SampleMetrics& metrics) {
  met_ = met_ || is_used_up(samples, elapsed) ||
         (rule_.settle && samples > 0 && supervisor_->told_to_finish()) ||
         (has_minimums(samples, elapsed) && is_stable(samples, metrics));
  return met_;
}

bool StopCondition::is_used_up(std::size_t samples, Seconds elapsed) const {
  return (rule_.max_samples && samples >= *rule_.max_samples) ||
         (has_minimums(samples, elapsed) && elapsed >= rule_.max_time);
}

bool StopCondition::has_minimums(std::size_t samples, Seconds elapsed) const {
  return samples >= rule_.min_samples && elapsed >= rule_.min_time;
}

bool StopCondition::is_stable(std::size_t samples, const SampleMetrics& metrics) {
  // The test sorts the samples, which is too slow to do after each of many thousands.
  if (samples < next_look_) return false;
  next_look_ = samples + (samples / 16) + 1;
  return metrics.rate().uncertainty().value_or(HUGE_VAL) <= rule_.stable_within;
}

}  // namespace hotsoak
