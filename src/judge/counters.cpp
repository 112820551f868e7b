#include "judge/counters.hpp"

#include <fmt/format.h>

namespace hotsoak {

void test_counter(const Rule& rule, const std::string& counter, std::string_view what,
                  const NodeReadings& readings, Findings& findings) {
  const double count = readings.seen->increase(counter);
  const double limit = findings.threshold(rule);
  if (count <= limit) return;
  findings
      .add(rule, readings.place, fmt::format("new {}: {:.0f}", what, count),
           {{"count", count}, {"limit", limit}})
      .rank = 1 / (1 + count);
}

}  // namespace hotsoak
