// What kept hotsoak from seeing a device properly.

#include "judge/rules/surroundings.hpp"

#include <fmt/format.h>

#include "judge/node.hpp"

#include <algorithm>
#include <set>

namespace hotsoak {

constexpr Rule device_shared{
    .code = "device.shared",
    .severity = Severity::warning,
    .meaning = "Another process was using the device, so hotsoak does not judge its speed.",
    .certainty = "It says nothing about the hardware.",
    .remedy = {Action::retest, "run it again when the device is idle"}};

namespace {

constexpr Rule sensors_unwatched{.code = "sensors.unwatched",
                                 .severity = Severity::warning,
                                 .meaning =
                                     "A device's sensors could not be read, so its temperature, "
                                     "errors and links were not monitored.",
                                 .certainty = "Unsure. Answers and speed were still checked.",
                                 .remedy = {Action::fix_software, "run 'hotsoak doctor'"}};

constexpr Rule sensors_blind{
    .code = "sensors.blind",
    .severity = Severity::unknown,
    .meaning =
        "A device's sensors did not respond for much of the load, so errors and overheating could "
        "have been missed. You also get this if the host's ports stop responding, or if a health "
        "check cannot read a GPU.",
    .certainty = "It says nothing about the hardware. Answers and speed were still checked.",
    .remedy = {Action::fix_software, "run 'hotsoak doctor', and check again"},
    .threshold = Threshold{
        .name = "percent",
        .usual = 50,
        .help = "The percentage of the time under load that may pass without sensor readings",
        .most = 100}};

/// Empty if it was watched.
std::string why_unwatched(const NodeReadings& readings) {
  const NodeDevice& device = *readings.device;
  if (device.info->fault || readings.seen->lost) return "";
  if (device.facts.telemetry_error) return *device.facts.telemetry_error;
  if (readings.seen->silent || readings.seen->unwatched > Seconds(5))
    return "the sensors stopped answering";
  if (!device.info->is_gpu() || readings.seen->gauge("temperature_c") ||
      readings.seen->gauge("thermal_pressure"))
    return "";
  return fmt::format("{} gives no temperature", traits_of(device.place.kind).sensor_source);
}

/// Returns whether too much of the device's load went unwatched.
bool test_blindness(const Node& node, const NodeDevice& device, Findings& findings) {
  Seconds load{};
  Seconds unwatched{};
  for (const NodeReadings& readings : node.readings()) {
    if (readings.device != &device || !readings.under_load || !readings.place.case_id) continue;
    if (readings.seen->lost) return false;
    const Seconds length = node.case_with(*readings.place.case_id).record.seconds;
    load += length;
    // The wait for a last reading that never came.
    const Seconds at_end(readings.seen->silent ? 5 : 0);
    unwatched +=
        device.facts.telemetry_error || (readings.seen->silent && readings.seen->readings == 0)
            ? length
            : std::min(length, readings.seen->unwatched + at_end);
  }
  const double percent = load > Seconds{} ? 100 * (unwatched / load) : 0;
  if (percent <= findings.threshold(sensors_blind)) return false;
  findings.add(sensors_blind, device.place,
               fmt::format("{:.0f}% of its load went unwatched: {}", percent,
                           device.facts.telemetry_error.value_or("the sensors stopped answering")),
               {{"percent", percent}, {"limit_percent", findings.threshold(sensors_blind)}});
  return true;
}

/// A health check has nothing but the sensors.
void test_idle_sensors(const Node& node, Findings& findings) {
  for (const NodeDevice& gpu : node.devices()) {
    const auto has_answered = [&](const NodeReadings& readings) {
      return readings.device == &gpu && (readings.seen->lost || !readings.seen->gauges.empty());
    };
    const bool is_silent =
        std::ranges::count(node.plan().notices, gpu.info->name, &Notice::device) > 0;
    if (gpu.info->is_gpu() && !gpu.info->fault && !is_silent &&
        std::ranges::none_of(node.readings(), has_answered))
      findings.add(sensors_blind, gpu.place,
                   gpu.facts.telemetry_error.value_or("its sensors give no values"));
  }
}

void test_surroundings(const Node& node, Findings& findings) {
  if (node.plan().is_health_check()) test_idle_sensors(node, findings);
  for (const NodeCase& one : node.cases()) {
    if (const auto others = one.device->facts.other_processes) {
      Place place = one.place;
      place.subject = one.device->place.subject;
      findings.add(device_shared, place, "another process was using it, so its speed is not judged",
                   {{"count", *others}});
    }
  }
  if (std::ranges::any_of(node.evidence().host_windows, &HostWindow::silent))
    findings.add(sensors_blind, node.place(), "its ports and adapters could not be read in time");
  std::set<const NodeDevice*> blind;
  for (const NodeDevice& device : node.devices()) {
    if (test_blindness(node, device, findings)) blind.insert(&device);
  }
  for (const NodeReadings& readings : node.readings()) {
    // The last window of a killed run can be too short to hold a temperature.
    if (!readings.place.case_id || blind.contains(readings.device)) continue;
    if (const std::string why = why_unwatched(readings); !why.empty())
      findings.add(sensors_unwatched, readings.place,
                   "heat, errors and links went unwatched: " + why);
  }
}

}  // namespace

RuleFamily surroundings_rules() {
  return {.rules = {&device_shared, &sensors_unwatched, &sensors_blind},
          .test_node = test_surroundings};
}

}  // namespace hotsoak
