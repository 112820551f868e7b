// A GPU whose fan runs at full speed has no cooling left for a warmer day.

#include <fmt/format.h>

#include "judge/node.hpp"
#include "judge/remedies.hpp"

namespace hotsoak {
namespace {

constexpr Rule fan_at_limit{
    .code = "fan.at-limit",
    .severity = Severity::warning,
    .meaning = "A GPU's fan ran at its full speed.",
    .certainty = "Likely dust or poor airflow.",
    .remedy = remedy::cooling,
    .threshold = Threshold{.name = "percent", .usual = 100, .help = "Warn from this fan speed"}};

void test_fans(const Node& node, Findings& findings) {
  const double limit = findings.threshold(fan_at_limit);
  for (const NodeReadings& readings : node.readings()) {
    const auto fan = readings.seen->gauge("fan_percent");
    if (fan && fan->max >= limit)
      findings.add(fan_at_limit, readings.place, fmt::format("its fan reached {:g}%", fan->max),
                   {{"percent", fan->max}, {"limit", limit}});
  }
}

}  // namespace

RuleFamily fan_rules() { return {.rules = {&fan_at_limit}, .test_node = test_fans}; }

}  // namespace hotsoak
