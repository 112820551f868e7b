#pragma once

#include <algorithm>

#include "base/units.hpp"

namespace hotsoak {

/// A clock that leaves out time spent suspended, for deadlines. Its owner ticks it at least once
/// each `period`. A much longer gap between ticks is taken as a suspension.
class AwakeClock {
 public:
  static constexpr Seconds period{0.1};

  void tick() {
    now_ += std::min(since_tick_.elapsed(), 3 * period);
    since_tick_.restart();
  }
  [[nodiscard]] Seconds now() const { return now_; }

 private:
  Stopwatch since_tick_;
  Seconds now_{};
};

}  // namespace hotsoak
