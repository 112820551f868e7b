// Clocks that heat or the hardware held down. A loaded GPU should run at its power cap, so that is
// no finding.

#include "judge/rules/throttle.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "judge/fleet/fleet.hpp"
#include "judge/logged.hpp"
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
    .meaning =
        "A GPU throttled only briefly, or while it was well below its limits. This code also "
        "covers thermal throttling of a CPU, a slowdown in AMD's kernel log, and a Mac under heavy "
        "thermal pressure.",
    .certainty = "Unsure. Healthy GPUs do this when their clocks change.",
    .remedy = remedy::watch};

struct Slowdown {
  /// The share of all readings that showed it, and how many those were, if that is known.
  double share = 0;
  std::optional<std::size_t> readings{};
  /// NVIDIA documents that a hardware slowdown can show for a moment when the clocks change.
  bool can_flicker = false;
  /// Whether it claims heat that no sensor shows: cold GB200s log seconds of `sw_thermal`.
  bool lacks_heat = false;
};

/// The one place that decides whether a device was throttled.
bool is_throttling(const Slowdown& seen) {
  constexpr double least_share = 0.02;
  if (seen.can_flicker && (seen.share < least_share || seen.readings == 1)) return false;
  return !seen.lacks_heat;
}

bool is_far_from_limits(const Telemetry& seen, const DeviceFacts& facts) {
  const auto core = seen.gauge("temperature_c");
  if (!core) return false;
  // Readings lag, and a GPU starts to slow down before its hardware would.
  constexpr double near = 5;  // C
  const double core_limit =
      facts.max_operating_temperature_c.value_or(facts.slowdown_temperature_c.value_or(85) - 10);
  const bool holds_target =
      facts.target_temperature_c && core->max <= *facts.target_temperature_c + near;
  return (holds_target || core->max < core_limit - near) &&
         seen.gauge("memory_temperature_c").value_or(Gauge{}).max <
             facts.max_memory_temperature_c.value_or(85) - near;
}

Slowdown slowdown_of(const NodeReadings& device, const std::string& reason, std::size_t readings) {
  const Telemetry& seen = *device.seen;
  // With fewer, one reading is not shown to be brief.
  constexpr std::size_t many = 10;
  return {.share = static_cast<double>(readings) /
                   static_cast<double>(std::max(seen.readings, readings)),
          .readings = readings,
          .can_flicker = reason == "hw_slowdown" || reason == "sw_thermal" ||
                         (reason == "hw_thermal" && readings == 1 && seen.readings >= many),
          .lacks_heat = reason == "sw_thermal" &&
                        !traits_of(device.device->place.kind).sensor_checks_heat &&
                        is_far_from_limits(seen, device.device->facts)};
}

void test_clocks(const Node& node, Findings& findings) {
  for (const NodeReadings& readings : node.readings()) {
    const Telemetry& seen = *readings.seen;
    if (const double count = seen.increase("thermal_throttles"); count > 0)
      findings.add(throttle_brief, readings.place,
                   fmt::format("it throttled for heat {:.0f} times", count), {{"count", count}});
    // A healthy Mac with no fan gets there under a long load.
    constexpr double heavy = 2;
    if (const double level = seen.gauge("thermal_pressure").value_or(Gauge{}).max; level >= heavy)
      findings.add(throttle_brief, readings.place, "macOS slowed the machine down to cool it",
                   {{"level", level}, {"limit", heavy}});
    if (!seen.throttle) continue;
    std::vector<std::string> reasons;
    double share = 0;
    for (const auto& [reason, count] : *seen.throttle) {
      if (!is_slowdown(reason)) continue;
      const Slowdown slowdown = slowdown_of(readings, reason, count);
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

/// Old drivers of the MI300 tell of a slowdown only in the log. Healthy GPUs log one as they start.
void test_logged_slowdowns(const Node& node, Findings& findings) {
  for (const Logged& logged : logged_gpu_errors(node)) {
    const NodeDevice* gpu = node.find_device_at(logged.message.pci_address);
    if (logged.message.kind == KernelMessage::Kind::throttled && logged.is_new && gpu != nullptr)
      findings.add(throttle_brief, gpu->place, logged.told_as("a slowdown"), logged.values());
  }
}

void test_throttling(const Node& node, Findings& findings) {
  test_clocks(node, findings);
  test_logged_slowdowns(node, findings);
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
          .test_node = test_throttling,
          .test_row = test_throttled_flag};
}

}  // namespace hotsoak
