#pragma once

#include <deque>
#include <optional>

#include "model/plan.hpp"
#include "model/timeline.hpp"

namespace hotsoak {

/// Follows one case bin by bin, to say when its speed and temperature have stopped moving.
class Settling {
 public:
  explicit Settling(const SettleRule& rule) : rule_(rule) {}

  /// A bin has `rate`, and if they are known `temperature_c` and `thermal_throttle`.
  void add(const TimelinePoint& bin);
  /// Since when it has been settled without a break.
  [[nodiscard]] std::optional<Seconds> since() const { return since_; }

 private:
  [[nodiscard]] std::vector<const TimelinePoint*> latest(Seconds window,
                                                         const std::string& name) const;
  [[nodiscard]] bool speed_is_settled();
  [[nodiscard]] bool temperature_is_settled() const;

  SettleRule rule_;
  std::deque<TimelinePoint> bins_;
  double best_plateau_ = 0;
  std::optional<Seconds> since_;
};

}  // namespace hotsoak
