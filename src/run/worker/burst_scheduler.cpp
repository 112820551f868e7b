#include "run/worker/burst_scheduler.hpp"

#include <cmath>
#include <thread>

namespace hotsoak {

BurstScheduler::Clock BurstScheduler::Clock::wall() {
  return {.now = [] { return Seconds(std::chrono::system_clock::now().time_since_epoch()); },
          .sleep = [](Seconds time) { std::this_thread::sleep_for(time); }};
}

bool BurstScheduler::has_room(Seconds sample, std::size_t queued) const {
  const Seconds now = clock_.now();
  // The clock can be set back.
  return now >= burst_start_ &&
         now + (static_cast<double>(queued) + 0.5) * sample < burst_start_ + duty_cycle_.burst;
}

void BurstScheduler::await_turn(Seconds sample) {
  if (has_room(sample)) return;
  const Seconds period = duty_cycle_.burst + duty_cycle_.idle;
  const Seconds now = clock_.now();
  // If the idle gap is very short, the last sample can end after the next burst has begun.
  const Seconds next = burst_start_ + period;
  burst_start_ =
      now >= next && now < next + duty_cycle_.burst / 2 ? next : std::ceil(now / period) * period;
  clock_.sleep(std::max(burst_start_ - now, Seconds{}));
  lateness_.add(std::max(clock_.now() - burst_start_, Seconds{}).count() * 1000);
}

Fields BurstScheduler::details() const {
  if (lateness_.size() == 0) return {};
  const Summary late = lateness_.summary();
  return {{"bursts", static_cast<std::int64_t>(lateness_.size())},
          {"late_median_ms", late.median},
          {"late_max_ms", late.max}};
}

}  // namespace hotsoak
