#pragma once

#include <string>

#include "judge/rule.hpp"
#include "model/reference.hpp"

namespace hotsoak {

extern const Rule speed_slow;
extern const Rule speed_unsteady;
extern const Rule speed_unconfirmed;
extern const Rule speed_trails;
extern const Rule baseline_stale;

/// A measured rate, with what may have held it down.
struct Speed {
  double median = 0;
  /// The top of its interval. With too few samples for one, the best sample.
  double at_most = 0;
  /// The least share of its speed that waiting for its cores left it.
  double unhindered = 1;
  /// The share of its host's cores that a CPU had, where the reference may have had all.
  double granted = 1;
};

/// The one place that decides whether a rate is slow. Null if it reaches the floor.
const Rule* shortfall_of(const Speed& speed, double floor);

/// The message for that shortfall.
std::string shortfall_text(const Rule& shortfall, const Speed& speed, const Reference& reference);

/// The share by which a rate must trail its reference to be slow.
double slow_margin(const Policy& policy);

/// Speed::unhindered for threads that together waited for their cores for this share of the time.
double unhindered_share(double waited);

}  // namespace hotsoak
