#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/utc.hpp"
#include "model/inventory.hpp"
#include "model/look_back.hpp"

namespace hotsoak {

/// New errors count for this long. It is the longest period of any limit on a counter.
inline constexpr Seconds error_memory{3600};

/// How long a probe waits for a silent driver after its health check has ended.
inline constexpr Seconds longest_probe_stay{240};

/// The file whose time says until when the driver was seen to be silent.
inline std::string watch_file_of(const std::string& silence_file) { return silence_file + ".seen"; }

/// One part's error counters, as a health check last read them.
struct CounterTotals {
  Seconds ago{};
  std::map<std::string, double> counts{};
  /// What the counters that had just fallen stood at before.
  std::map<std::string, double> before_fall{};
  /// A GPU's NVLink counters are sums over this many links.
  double links = 0;
};

/// What health checks remember of a node from one call to the next.
struct HealthState {
  /// Counters start again at each boot.
  std::string boot_id{};
  /// That of the last check, from which each `ago` is counted.
  UtcTime time{};
  /// The parts that the last check found.
  std::vector<KnownPart> parts{};
  /// Those of earlier checks that it found absent, or with less capacity.
  std::vector<KnownPart> lacking{};
  /// By the names of PastErrors.
  std::map<std::string, CounterTotals> totals{};
  std::vector<PastErrors> errors{};
};

/// The state after a check that saw `system` at `now`.
HealthState state_after(HealthState state, const Inventory& system, UtcTime now);

/// The totals of each part that has counters, by the names of PastErrors.
std::map<std::string, CounterTotals> counter_totals(const Inventory& system);

}  // namespace hotsoak
