// Temperatures against their limits.

#include "judge/rules/heat.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "judge/fleet/fleet.hpp"
#include "judge/node.hpp"
#include "judge/remedies.hpp"

namespace hotsoak {

constexpr Rule heat_critical{
    .code = "heat.critical",
    .meaning =
        "A temperature reached its limit. The device's own limit applies if it is lower. Memory "
        "and junction sensors are designed to run hotter, so their own limit applies even if it is "
        "higher, unless you set limit_c.",
    .certainty = "Sure that it is hot. The cause is more often the cooling than the device.",
    .remedy = remedy::cooling,
    .threshold = Threshold{.name = "limit_c",
                           .usual = 95,
                           .help = "Fail at this temperature in C; the same as --temp-critical",
                           .least = 1,
                           .most = 150}};

constexpr Rule heat_high{
    .code = "heat.high",
    .severity = Severity::warning,
    .meaning =
        "A temperature came near its limit, or a single stray reading was above it. The device's "
        "own maximum operating temperature applies if it is lower.",
    .certainty = "The device still works correctly, but has little margin if the room gets warmer.",
    .remedy = remedy::cooling,
    .threshold = Threshold{.name = "limit_c",
                           .usual = 90,
                           .help = "Warn at this temperature in C; the same as --temp-warn",
                           .least = 1,
                           .most = 150}};

namespace {

struct Thermometer {
  std::string_view name = "the temperature";
  double celsius = 0;
  /// The device's own limits.
  std::optional<double> warns_at{};
  std::optional<double> fails_at{};
  /// Memory or a junction.
  bool is_hot_spot = false;
  /// A junction beside an edge sensor. The policy's limits are for the edge.
  bool has_only_own_limit = false;
  /// Set if `celsius` was one reading far above all others.
  std::optional<double> otherwise{};
};

struct Heat {
  const Rule* rule;
  double limit = 0;
  std::string message{};
};

/// The one place that decides whether something is too hot. Nothing if it is not.
std::optional<Heat> heat_of(const Thermometer& seen, const Policy& policy) {
  if (!is_possible("temperature_c", seen.celsius)) return std::nullopt;
  double warns_at = std::min(threshold_of(policy, heat_high), seen.warns_at.value_or(HUGE_VAL));
  double fails_at = seen.fails_at.value_or(HUGE_VAL);
  const bool keeps_own_limit =
      seen.is_hot_spot && seen.fails_at && !chosen_threshold(policy, heat_critical);
  if (seen.has_only_own_limit) {
    warns_at = HUGE_VAL;
  } else if (!keeps_own_limit) {
    fails_at = std::min(fails_at, threshold_of(policy, heat_critical));
  }
  // A policy that plays down the higher limit must not thereby hide the lower one.
  const bool lower_counts_more = seen.celsius >= warns_at && severity_of(policy, heat_high) >
                                                                 severity_of(policy, heat_critical);
  if (seen.celsius >= fails_at && seen.otherwise.value_or(fails_at) < fails_at)
    return Heat{&heat_high, fails_at,
                fmt::format("{} read {:g} C once, and otherwise at most {:g} C", seen.name,
                            seen.celsius, seen.otherwise.value_or(0))};
  if (seen.celsius >= fails_at && !lower_counts_more)
    return Heat{&heat_critical, fails_at,
                fmt::format("{} reached {:g} C, and the limit is {:g} C", seen.name, seen.celsius,
                            fails_at)};
  if (seen.celsius >= warns_at)
    return Heat{&heat_high, warns_at,
                fmt::format("{} reached {:g} C, near the limit of {:g} C", seen.name, seen.celsius,
                            fails_at)};
  return std::nullopt;
}

std::vector<Thermometer> thermometers_of(const Telemetry& seen, const DeviceFacts& facts) {
  const auto junction = seen.gauge("junction_temperature_c");
  // An MI300 has no sensor at its edge, and gives its junction's reading as its temperature.
  const bool is_junction = junction && !seen.gauge("edge_temperature_c");
  const auto otherwise = [&](const char* gauge) {
    const auto found = seen.below_spike.find(gauge);
    return found == seen.below_spike.end() ? std::nullopt : std::optional(found->second);
  };
  std::vector<Thermometer> all;
  if (const auto core = seen.gauge("temperature_c"))
    all.push_back(
        {.celsius = core->max,
         .warns_at = facts.max_operating_temperature_c,
         .fails_at = is_junction ? facts.max_junction_temperature_c : facts.slowdown_temperature_c,
         .is_hot_spot = is_junction,
         .otherwise = otherwise("temperature_c")});
  if (const auto memory = seen.gauge("memory_temperature_c"))
    all.push_back({.name = "the memory's temperature",
                   .celsius = memory->max,
                   .fails_at = facts.max_memory_temperature_c,
                   .is_hot_spot = true,
                   .otherwise = otherwise("memory_temperature_c")});
  if (junction && !is_junction)
    all.push_back({.name = "the junction's temperature",
                   .celsius = junction->max,
                   .fails_at = facts.max_junction_temperature_c,
                   .has_only_own_limit = true,
                   .otherwise = otherwise("junction_temperature_c")});
  return all;
}

void test_temperatures(const Node& node, Findings& findings) {
  for (const NodeReadings& readings : node.readings()) {
    for (const Thermometer& seen : thermometers_of(*readings.seen, readings.device->facts)) {
      if (const auto heat = heat_of(seen, findings.policy()))
        findings
            .add(*heat->rule, readings.place, heat->message,
                 {{"temperature_c", seen.celsius}, {"limit_c", heat->limit}})
            .rank = heat->limit / seen.celsius;
    }
  }
}

/// Our own rows state an outcome, which their run reached with the device's own limits.
void test_foreign_temperature(fleet::Fleet& all, fleet::Measurement& row) {
  if (!all.tests[row.test].is_foreign()) return;
  if (const auto heat = heat_of({.celsius = row.temperature_c}, all.policy))
    all.mark(row, *heat->rule, heat->message);
}

}  // namespace

RuleFamily heat_rules() {
  return {.rules = {&heat_critical, &heat_high},
          .test_node = test_temperatures,
          .test_row = test_foreign_temperature};
}

}  // namespace hotsoak
