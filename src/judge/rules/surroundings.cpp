// What kept hotsoak from seeing a device properly.

#include "judge/rules/surroundings.hpp"

#include <fmt/format.h>

#include "judge/node.hpp"

namespace hotsoak {

constexpr Rule device_shared{
    .code = "device.shared",
    .severity = Severity::warning,
    .meaning = "Another process was using the device, so its speed is not judged.",
    .certainty = "It says nothing about the hardware.",
    .remedy = {Action::retest, "run it again when the device is idle"}};

namespace {

constexpr Rule sensors_unwatched{
    .code = "sensors.unwatched",
    .severity = Severity::warning,
    .meaning = "A device's sensors could not be read, so its heat, errors and links went unseen.",
    .certainty = "Unsure. Answers and speed were still checked.",
    .remedy = {Action::fix_software, "run 'hotsoak doctor'"}};

/// Empty if it was watched.
std::string why_unwatched(const NodeReadings& readings) {
  const NodeDevice& device = *readings.device;
  if (device.info->fault || readings.seen->lost) return "";
  if (device.facts.telemetry_error) return *device.facts.telemetry_error;
  if (readings.seen->silent) return "the sensors stopped answering";
  if (!device.info->is_gpu() || readings.seen->gauge("temperature_c")) return "";
  return fmt::format("{} gives no temperature", traits_of(device.place.kind).sensor_source);
}

void test_surroundings(const Node& node, Findings& findings) {
  for (const NodeCase& one : node.cases()) {
    if (const auto others = one.device->facts.other_processes) {
      Place place = one.place;
      place.subject = one.device->place.subject;
      findings.add(device_shared, place, "another process was using it, so its speed is not judged",
                   {{"count", *others}});
    }
  }
  for (const NodeReadings& readings : node.readings()) {
    // The last window of a killed run can be too short to hold a temperature.
    if (!readings.place.case_id) continue;
    if (const std::string why = why_unwatched(readings); !why.empty())
      findings.add(sensors_unwatched, readings.place,
                   "heat, errors and links went unwatched: " + why);
  }
}

}  // namespace

RuleFamily surroundings_rules() {
  return {.rules = {&device_shared, &sensors_unwatched}, .test_node = test_surroundings};
}

}  // namespace hotsoak
