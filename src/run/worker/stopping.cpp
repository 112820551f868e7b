#include "run/worker/stopping.hpp"

#include <cmath>

namespace hotsoak {

bool Stopping::is_met(std::size_t samples, Seconds elapsed, const Figures& figures) {
  met_ = met_ || is_used_up(samples, elapsed) ||
         (rule_.settle && samples > 0 && link_->told_to_finish()) ||
         (has_minimums(samples, elapsed) && is_stable(samples, figures));
  return met_;
}

bool Stopping::is_used_up(std::size_t samples, Seconds elapsed) const {
  return (rule_.max_samples && samples >= *rule_.max_samples) ||
         (has_minimums(samples, elapsed) && elapsed >= rule_.max_time);
}

bool Stopping::has_minimums(std::size_t samples, Seconds elapsed) const {
  return samples >= rule_.min_samples && elapsed >= rule_.min_time;
}

bool Stopping::is_stable(std::size_t samples, const Figures& figures) {
  // Sorting after each of many thousand samples would take longer than they do.
  if (samples < next_look_) return false;
  next_look_ = samples + (samples / 16) + 1;
  return figures.rate().uncertainty().value_or(HUGE_VAL) <= rule_.stable_within;
}

}  // namespace hotsoak
