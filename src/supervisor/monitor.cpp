#include "supervisor/monitor.hpp"

#include <algorithm>

#include "supervisor/survey.hpp"

namespace hotsoak {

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
    const auto& reading = std::get<Reading>(*heard);
    Watched& watched = watched_.at(reading.device);
    watched.window.add(reading, watched.under_load);
    watched.silent = false;
    if (reading.requested) watched.awaited_until.reset();
    listener_->reading_taken(reading);
  }
  for (auto& [device, watched] : watched_) {
    if (process_->channel().closed() || (watched.awaited_until && now > *watched.awaited_until)) {
      watched.silent = true;
      watched.awaited_until.reset();
    }
  }
}

void Monitor::start_load(const std::string& device) { watched_.at(device).under_load = true; }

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

void Monitor::annotate(Record& record) {
  const DeviceInfo& device = plan_->device(record.device);
  Watched& watched = watched_.at(record.device);
  const Metric* rate = record.rate();
  // A MIG instance's power is that of the whole GPU.
  const bool owns_its_power = rate != nullptr && !device.identity.flag("mig");
  record.telemetry =
      watched.window.take(owns_its_power ? std::optional(rate->summary.median) : std::nullopt);
  if (device.fault || record.telemetry.lost) return;
  std::string gap = device.identity.text_or_empty("telemetry_error");
  if (gap.empty() && watched.silent) gap = "the sensors stopped answering";
  if (gap.empty() && device.is_gpu() && !record.telemetry.gauge("temperature_c"))
    gap = "NVML gives no temperature";
  if (!gap.empty()) record.warnings.push_back("heat, errors and links went unwatched: " + gap);
}

}  // namespace hotsoak
