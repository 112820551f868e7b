#include "judge/fleet/runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/health_state.hpp"

namespace hotsoak::fleet {
namespace {

std::string expectations_of(const Plan& plan) {
  const Policy& policy = plan.policy;
  if (!plan.settings.has("expect_gpus") && policy.expect_model.empty() &&
      policy.expect_memory == Bytes{} && !policy.expect)
    return "";
  return fmt::format("{} {} {} {}", plan.settings.text_or_empty("expect_gpus"), policy.expect_model,
                     policy.expect_memory.count, policy.expect.has_value());
}

void add_rises(const Telemetry& seen, Sighting& sighting) {
  for (const std::string& counter : seen.errors()) {
    if (seen.increase(counter) > 0 && counter != "resets_required")
      sighting.counters[counter].rise += seen.increase(counter);
  }
  if (const auto heat = seen.gauge("temperature_c"))
    sighting.temperature_c = std::fmax(sighting.temperature_c, static_cast<float>(heat->max));
}

}  // namespace

Id add_dated_run(Fleet& fleet, Id host, const Evidence& evidence) {
  const Plan& plan = evidence.plan;
  const std::optional<UtcTime> started = plan.start_time();
  if (!started) return none;
  fleet.runs.push_back({.name = fleet.texts.add(plan.run_id),
                        .host = host,
                        .started = *started,
                        .expectations = fleet.texts.add_if_any(expectations_of(plan)),
                        .is_health_check = plan.is_health_check(),
                        .has_kernel_log = evidence.system.tables.contains("logged_gpu_errors"),
                        .tests_cpu_alone = plan.settings.text_or_empty("device") == "cpu"});
  return fleet.hosts[host].runs.emplace_back(static_cast<Id>(fleet.runs.size() - 1));
}

Sighting& add_sighting(Fleet& fleet, Id run, Id device, const DeviceInfo* info) {
  Run& own = fleet.runs[run];
  Device& seen = fleet.devices[device];
  if (own.started >= seen.last_seen) {
    seen.last_seen = own.started;
    for (const auto& [key, member] : {std::pair{"driver", &Device::driver},
                                      {"vbios", &Device::vbios},
                                      {"part_number", &Device::part_number}}) {
      if (info != nullptr && info->identity.has(key))
        seen.*member = fleet.texts.add(info->identity.text_or_empty(key));
    }
  }
  return own.sightings.emplace_back(
      Sighting{.device = device, .is_usable = info == nullptr || !info->fault});
}

void add_history_of(Fleet& fleet, Id run, const Evidence& evidence,
                    const std::map<std::string, Id>& device_of) {
  Run& own = fleet.runs[run];
  std::map<std::string, CounterTotals> totals = counter_totals(evidence.system);
  for (const DeviceInfo& info : evidence.plan.devices) {
    Sighting& sighting =
        *std::ranges::find(own.sightings, device_of.at(info.name), &Sighting::device);
    totals.erase(info.id().uuid);
    for (const auto& [counter, total] : counts_in(info.facts().errors))
      sighting.counters[counter].at_start = total;
    for (const Record& record : evidence.records) {
      if (record.device == info.name) add_rises(record.telemetry, sighting);
    }
    for (const SensorWindow& window : evidence.windows) {
      if (window.device == info.name) add_rises(window.telemetry, sighting);
    }
    if (evidence.open_windows.contains(info.name))
      add_rises(evidence.open_windows.at(info.name).telemetry, sighting);
  }
  for (const auto& [part, of_part] : totals) {
    for (const auto& [counter, total] : of_part.counts)
      own.counters[fmt::format("{} {}", part, counter)].at_start = total;
  }
  for (const HostWindow& window : evidence.host_windows) {
    for (const HostPart& part : window.parts) {
      for (const auto& [counter, rise] : part.errors)
        own.counters[fmt::format("{} {}", part.name, counter)].rise += rise;
    }
  }
}

}  // namespace hotsoak::fleet
