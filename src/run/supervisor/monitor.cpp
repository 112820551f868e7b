#include "run/supervisor/monitor.hpp"

#include <algorithm>
#include <array>

#include "model/gpu_name.hpp"
#include "platform/installation.hpp"
#include "run/supervisor/partner_sensors.hpp"
#include "sensors/survey.hpp"

namespace hotsoak {
namespace {

constexpr std::array followed_gauges{"power_w", "temperature_c", "clock_mhz"};

/// A GPU renews these every 0.1 s, so at the start of a load they are still those of its set-up.
Reading without_stale_values(Reading reading, Seconds since_load_began) {
  constexpr Seconds lag{0.15};
  if (since_load_began >= lag || !is_numbered_gpu(reading.device)) return reading;
  for (const char* gauge : {"power_w", "utilisation_percent", "memory_utilisation_percent"})
    reading.gauges.erase(gauge);
  reading.counters.erase("energy_j");
  return reading;
}

}  // namespace

Monitor::Monitor(const Plan& plan, Listener& listener)
    : plan_(&plan),
      listener_(&listener),
      patience_(telemetry_patience(plan.cases.front().timeout)) {
  message::Watch watch{.devices = {}, .interval = plan.settings.duration("telemetry_interval")};
  for (const DeviceInfo& device : plan.devices) {
    Watched& watched = watched_[device.name];
    watched.silent = device.fault || device.identity.has("telemetry_error");
    if (watched.silent) continue;
    watched.awaited_until = patience_;
    watch.devices.push_back(device);
  }
  process_ = std::make_unique<ChildProcess>(own_executable(),
                                            std::vector<std::string>{"hotsoak", "__monitor"});
  process_->channel().send(watch);
}

int Monitor::descriptor() const {
  return process_->channel().closed() ? -1 : process_->channel().descriptor();
}

void Monitor::advance(Seconds now) {
  while (const auto heard = process_->channel().try_receive()) {
    const auto& taken = std::get<Reading>(*heard);
    Watched& watched = watched_.at(taken.device);
    const Reading reading =
        watched.under_load ? without_stale_values(taken, now - watched.load_start) : taken;
    watched.window.add(reading, watched.under_load);
    watched.latest.add(reading, watched.under_load);
    for (const char* gauge : followed_gauges) {
      if (watched.under_load && reading.gauges.contains(gauge))
        watched.timeline.add(now - watched.load_start, gauge, reading.gauges.at(gauge));
    }
    watched.silent = false;
    if (reading.requested) watched.awaited_until.reset();
    listener_->reading_taken(taken);
  }
  for (auto& [device, watched] : watched_) {
    if (process_->channel().closed() || (watched.awaited_until && now > *watched.awaited_until)) {
      watched.silent = true;
      watched.awaited_until.reset();
    }
  }
}

void Monitor::start_load(const std::string& device, Seconds now) {
  Watched& watched = watched_.at(device);
  watched.under_load = true;
  watched.load_start = now;
  watched.timeline = {};
  watched.latest = {};
}

void Monitor::end_load(const std::string& device, Seconds now) {
  Watched& watched = watched_.at(device);
  watched.under_load = false;
  if (watched.silent) return;
  watched.awaited_until = now + std::min(patience_, Seconds(5));
  process_->channel().send(message::Poll{device});
}

bool Monitor::is_awaited(const std::string& device) const {
  return watched_.at(device).awaited_until.has_value();
}

void Monitor::annotate(const std::string& device, TimelinePoint& latest) {
  const Telemetry seen = watched_.at(device).latest.take();
  for (const char* name : followed_gauges) {
    if (const auto gauge = seen.gauge(name)) latest.values[name] = gauge->mean;
  }
  if (seen.throttle &&
      (seen.throttle->contains("sw_thermal") || seen.throttle->contains("hw_thermal")))
    latest.values["thermal_throttle"] = 1;
}

void Monitor::hear_partners(Record& record) {
  const Case& planned = plan_->cases.at(record.case_id);
  std::map<std::string, Telemetry> partners;
  std::set<std::string> short_of_nvlinks;
  if (listener_->lacks_nvlinks(plan_->device(record.device), record.telemetry))
    short_of_nvlinks.insert("");
  for (const std::string& partner : planned.partners()) {
    // A case of its own that is still to end will take what its sensors have shown.
    if (std::ranges::any_of(plan_->cases, [&](const Case& other) {
          return other.device == partner && other.step >= planned.step;
        }))
      continue;
    partners[partner] = watched_.at(partner).window.take();
    if (listener_->lacks_nvlinks(plan_->device(partner), partners[partner]))
      short_of_nvlinks.insert(partner);
  }
  const std::string suspect = add_partners_sensors(partners, record.telemetry, short_of_nvlinks);
  if (suspect.empty()) return;
  record.details.set("sensors_of", suspect);
  if (short_of_nvlinks.contains(suspect)) record.details.set("nvlinks_of", suspect);
}

void Monitor::annotate(Record& record) {
  // This node's sensors say nothing of a pair of other ranks, and keep what they saw for the next.
  if (record.details.has("near_rank") && record.details.count("near_rank") > 0) return;
  const DeviceInfo& device = plan_->device(record.device);
  Watched& watched = watched_.at(record.device);
  const Metric* rate = record.rate();
  // A MIG instance's power is that of the whole GPU, and a rate in bursts is not that of the gaps.
  const bool owns_its_power =
      rate != nullptr && !device.identity.flag("mig") && !record.details.has("bursts");
  record.telemetry =
      watched.window.take(owns_its_power ? std::optional(rate->summary.median) : std::nullopt);
  hear_partners(record);
  for (TimelinePoint& point : record.timeline) point.values.merge(watched.timeline.at(point.time));
  if (device.fault || record.telemetry.lost) return;
  std::string gap = device.identity.text_or_empty("telemetry_error");
  if (gap.empty() && watched.silent) gap = "the sensors stopped answering";
  if (gap.empty() && device.is_gpu() && !record.telemetry.gauge("temperature_c"))
    gap = device.name.starts_with("cuda:") ? "NVML gives no temperature"
                                           : "its driver gives no temperature";
  if (!gap.empty()) record.warnings.push_back("heat, errors and links went unwatched: " + gap);
}

}  // namespace hotsoak
