#pragma once

#include <span>

#include "model/plan.hpp"

namespace hotsoak {

/// Whether the case is there to load its device for a time, and not only to measure it.
bool is_sustained(const Case& planned);

/// Keeps a run to its `time_limit` or `total_time` by scaling how long its cases sample. Sizes
/// never change, and setting up takes what it takes.
class Pacer {
 public:
  /// One that leaves every case as it is.
  Pacer() = default;
  explicit Pacer(const Fields& settings);

  /// Scales the first step of `rest`, given that `elapsed` of the run has gone.
  void pace(std::span<Case> rest, Seconds elapsed);
  /// Shortens a case that is to be measured again, after the run's time is used up.
  void pace_repeat(Case& planned) const;

 private:
  std::optional<Seconds> limit_;
  /// Whether cases that have a duration grow to use up the time.
  bool fills_ = false;
  /// What the steps so far were given to sample, and how many they were.
  Seconds given_{};
  double steps_ = 0;
};

}  // namespace hotsoak
