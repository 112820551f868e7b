#pragma once

#include <algorithm>
#include <vector>

#include "base/units.hpp"

namespace hotsoak::links {

/// Operations timed in each sample: enough for a 99th percentile.
inline constexpr std::size_t probe_operations = 200;

/// In microseconds.
struct Latency {
  double median = 0;
  double percentile_99 = 0;

  static Latency of(std::vector<Seconds> times) {
    std::ranges::sort(times);
    const auto at = [&](std::size_t percent) {
      return 1e6 * times[((times.size() * percent) + 99) / 100 - 1].count();
    };
    return {.median = at(50), .percentile_99 = at(99)};
  }
};

}  // namespace hotsoak::links
