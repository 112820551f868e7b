#pragma once

#include <cstdint>
#include <functional>

#include "base/statistics.hpp"
#include "model/plan.hpp"

namespace hotsoak {

/// Keeps samples inside the bursts of a DutyCycle.
class BurstScheduler {
 public:
  /// Reads the time since the epoch, and sleeps. Tests replace it.
  struct Clock {
    std::function<Seconds()> now;
    std::function<void(Seconds)> sleep;

    static Clock wall();
  };

  explicit BurstScheduler(DutyCycle duty_cycle, Clock clock = Clock::wall())
      : duty_cycle_(duty_cycle), clock_(std::move(clock)) {}

  /// Returns at once if most of a sample of this length fits in the burst, and otherwise when the
  /// next burst starts.
  void await_turn(Seconds sample);
  /// Whether most of a sample would still fit in the burst after `queued` others.
  [[nodiscard]] bool has_room(Seconds sample, std::size_t queued = 0) const;

  /// `bursts`, and how late they started: `late_median_ms` and `late_max_ms`.
  [[nodiscard]] Fields details() const;

 private:
  DutyCycle duty_cycle_;
  Clock clock_;
  Seconds burst_start_{};
  Series lateness_;
};

}  // namespace hotsoak
