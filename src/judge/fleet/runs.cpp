#include "judge/fleet/runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/health_state.hpp"

namespace hotsoak::fleet {
namespace {

Id policy_id(Fleet& fleet, const Policy& policy) {
  const auto known = std::ranges::find(fleet.policies, policy);
  const auto id = static_cast<Id>(known - fleet.policies.begin());
  if (known == fleet.policies.end()) fleet.policies.push_back(policy);
  return id;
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
                        .policy = policy_id(fleet, plan.policy),
                        .expected_gpus = static_cast<std::size_t>(std::clamp(
                            number_named(plan.settings, "expect_gpus").value_or(0), 0.0, 1e6)),
                        .has_state = plan.look_back && plan.settings.has("state"),
                        .is_health_check = plan.is_health_check(),
                        .has_kernel_log = evidence.system.tables.contains("logged_gpu_errors"),
                        .tests_cpu_alone = plan.settings.text_or_empty("device") == "cpu"});
  return fleet.hosts[host].runs.emplace_back(static_cast<Id>(fleet.runs.size() - 1));
}

void add_sighting(Fleet& fleet, Id run, Id device, const DeviceInfo* info) {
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
  own.sightings.push_back({.device = device, .is_usable = info == nullptr || !info->fault});
}

void note_judgement(Fleet& fleet, Id run, const Plan& plan, const Judgement& judgement) {
  Run& own = fleet.runs[run];
  own.is_conclusive =
      std::ranges::count(judgement.findings, Severity::unknown, &Finding::severity) == 0;
  // Both lists are in the order of the plan's devices.
  for (std::size_t i = 0; i < plan.devices.size(); ++i) {
    std::vector<std::string> unseen = judgement.coverage.at(i).not_seen;
    if (plan.devices[i].facts().ecc == false) unseen.emplace_back("ecc");
    unsigned bits = 0;
    for (const char* sensor : {"temperature", "ecc", "throttle", "xids"})
      bits = (2 * bits) + (std::ranges::count(unseen, sensor) > 0 ? 1 : 0);
    own.sightings.at(i).unseen_sensors = static_cast<std::uint8_t>(bits);
  }
}

void add_history_of(Fleet& fleet, Id run, const Evidence& evidence) {
  Run& own = fleet.runs[run];
  std::map<std::string, CounterTotals> totals = counter_totals(evidence.system);
  for (std::size_t i = 0; i < evidence.plan.devices.size(); ++i) {
    const DeviceInfo& info = evidence.plan.devices[i];
    Sighting& sighting = own.sightings.at(i);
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
