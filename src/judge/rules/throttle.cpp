// Clocks that heat or the hardware held down. A loaded GPU should run at its power cap, so that is
// no finding.

#include "judge/rules/throttle.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "judge/fleet/fleet.hpp"
#include "judge/node.hpp"
#include "judge/remedies.hpp"

namespace hotsoak {
namespace {

constexpr Rule throttle_thermal{
    .code = "throttle.thermal",
    .meaning = "The GPU lowered its clocks because of heat, or by a hardware slowdown.",
    .certainty = "Sure that it was slowed. The cause is more often the cooling than the GPU.",
    .remedy = remedy::cooling};

constexpr Rule throttle_power_brake{
    .code = "throttle.power-brake",
    .meaning = "The power supply told the GPU to lower its clocks at once.",
    .certainty = "Sure that it was slowed. The cause is outside the GPU.",
    .remedy = {Action::check_power, "check the power supplies and its power cables"}};

constexpr Rule throttle_brief{
    .code = "throttle.brief",
    .severity = Severity::warning,
    .meaning = "A slowdown showed only for a moment, or while the GPU was cool.",
    .certainty = "Unsure. Healthy GPUs do this when their clocks change.",
    .remedy = remedy::watch};

struct Slowdown {
  /// The share of all readings that showed it, and how many those were, if that is known.
  double share = 0;
  std::optional<std::size_t> readings{};
  /// NVIDIA documents that a hardware slowdown can show for a moment when the clocks change.
  bool can_flicker = false;
  /// Set for a slowdown that claims heat: cold GB200s log seconds of `sw_thermal`.
  std::optional<double> celsius{};
};

/// The one place that decides whether a device was throttled.
bool is_throttling(const Slowdown& seen) {
  constexpr double least_share = 0.02;
  constexpr double surely_cool = 70;  // C
  if (seen.can_flicker && (seen.share < least_share || seen.readings == 1)) return false;
  return seen.celsius.value_or(surely_cool) >= surely_cool;
}

Slowdown slowdown_of(const Telemetry& seen, const std::string& reason, std::size_t readings) {
  Slowdown slowdown{.share = static_cast<double>(readings) /
                             static_cast<double>(std::max(seen.readings, readings)),
                    .readings = readings,
                    .can_flicker = reason == "hw_slowdown"};
  if (const auto core = seen.gauge("temperature_c"); core && reason == "sw_thermal")
    slowdown.celsius = std::max(core->max, seen.gauge("memory_temperature_c").value_or(*core).max);
  return slowdown;
}

void test_clocks(const Node& node, Findings& findings) {
  for (const NodeReadings& readings : node.readings()) {
    const Telemetry& seen = *readings.seen;
    if (!seen.throttle) continue;
    std::vector<std::string> reasons;
    double share = 0;
    for (const auto& [reason, count] : *seen.throttle) {
      if (!is_slowdown(reason)) continue;
      const Slowdown slowdown = slowdown_of(seen, reason, count);
      if (is_throttling(slowdown)) {
        reasons.push_back(reason);
        share = std::max(share, slowdown.share);
      } else {
        findings.add(throttle_brief, readings.place,
                     fmt::format("a slowdown ({}) showed briefly or without heat", reason),
                     {{"share_of_readings", slowdown.share}});
      }
    }
    if (reasons.empty()) continue;
    findings.add(
        seen.throttle->contains("hw_power_brake") ? throttle_power_brake : throttle_thermal,
        readings.place, fmt::format("its clocks were slowed ({})", fmt::join(reasons, ", ")),
        {{"share_of_readings", share}});
  }
}

/// Another tool's flag does not say which slowdown it was.
void test_throttled_flag(fleet::Fleet& all, fleet::Measurement& row) {
  if (is_throttling({.share = row.throttled_percent / 100.0, .can_flicker = true}))
    all.mark(row, throttle_thermal, "it was throttled by heat or by a hardware slowdown");
}

}  // namespace

bool was_throttled(const CaseResult& result) {
  return result.has_code(throttle_thermal.code) || result.has_code(throttle_power_brake.code);
}

RuleFamily throttle_rules() {
  return {.rules = {&throttle_thermal, &throttle_power_brake, &throttle_brief},
          .test_node = test_clocks,
          .test_row = test_throttled_flag};
}

}  // namespace hotsoak
