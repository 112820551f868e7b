#include "model/telemetry.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace hotsoak {
namespace {

/// Whether the reading just after a case still shows what the case did to this gauge.
bool outlasts_load(std::string_view gauge) {
  return gauge.ends_with("temperature_c") || gauge.starts_with("row_remap") ||
         gauge.starts_with("nvlink") || gauge.starts_with("c2c") || gauge.starts_with("fabric");
}

}  // namespace

std::optional<Gauge> Telemetry::gauge(const std::string& name) const {
  const auto found = gauges.find(name);
  return found == gauges.end() ? std::nullopt : std::optional(found->second);
}

double Telemetry::increase(const std::string& name) const {
  const auto found = increases.find(name);
  return found == increases.end() ? 0 : found->second;
}

std::set<std::string> Telemetry::errors() const {
  std::set<std::string> names;
  for (const auto& [name, count] : increases) {
    if (count > 0 && name != "energy_j") names.insert(name);
  }
  for (const int xid : xids.value_or(std::set<int>())) names.insert("xid " + std::to_string(xid));
  if (lost) names.insert("lost");
  return names;
}

void Telemetry::append(const Telemetry& later) {
  readings += later.readings;
  const double weight =
      readings == 0 ? 1 : static_cast<double>(later.readings) / static_cast<double>(readings);
  for (const auto& [name, next] : later.gauges) {
    Gauge& whole = gauges.try_emplace(name, next).first->second;
    whole = {.min = std::min(whole.min, next.min),
             .mean = std::lerp(whole.mean, next.mean, weight),
             .max = std::max(whole.max, next.max)};
  }
  for (const auto& [name, count] : later.increases) increases[name] += count;
  if (later.throttle) {
    auto& counts = throttle ? *throttle : throttle.emplace();
    for (const auto& [reason, count] : *later.throttle) counts[reason] += count;
  }
  if (later.xids) (xids ? *xids : xids.emplace()).insert(later.xids->begin(), later.xids->end());
  nvlinks_down.insert(later.nvlinks_down.begin(), later.nvlinks_down.end());
  lost |= later.lost;
  unwatched += later.unwatched;
}

bool is_possible(std::string_view gauge, double value) {
  // Silicon shuts itself down by 125 C. Sensors give 255 or 511 for "unknown".
  if (gauge.ends_with("temperature_c")) return value > -60 && value <= 150;
  if (gauge.ends_with("_w") || gauge.ends_with("_mhz")) return value >= 0 && value < 50'000;
  return std::isfinite(value);
}

bool is_slowdown(std::string_view reason) {
  return reason.starts_with("hw_") || reason == "sw_thermal";
}

void TelemetryWindow::add(const Reading& reading, bool under_load) {
  for (const auto& [name, total] : reading.counters) {
    // A total that falls was reset, which tells nothing.
    if (counters_.contains(name))
      gathered_.increases[name] += std::max(total - counters_[name], 0.0);
    counters_[name] = total;
  }
  if (reading.throttle) {
    auto& counts = gathered_.throttle ? *gathered_.throttle : gathered_.throttle.emplace();
    for (const std::string& reason : *reading.throttle) ++counts[reason];
  }
  if (reading.xids) {
    auto& xids = gathered_.xids ? *gathered_.xids : gathered_.xids.emplace();
    xids.insert(reading.xids->begin(), reading.xids->end());
  }
  gathered_.nvlinks_down.insert(reading.nvlinks_down.begin(), reading.nvlinks_down.end());
  gathered_.lost |= reading.lost;

  if (!under_load) {
    latest_idle_gauges_ = reading.gauges;
    return;
  }
  add_gauges(reading.gauges);
  if (const auto energy = reading.counters.find("energy_j"); energy != reading.counters.end()) {
    // The count starts again with the process that reads it.
    if (last_energy_ && energy->second < last_energy_->joules) first_energy_.reset();
    last_energy_ = {.time = reading.time, .joules = energy->second};
    if (!first_energy_) first_energy_ = last_energy_;
  }
}

void TelemetryWindow::add_gauges(const std::map<std::string, double>& gauges) {
  ++gathered_.readings;
  for (const auto& [name, value] : gauges) {
    Gauge& gauge =
        gathered_.gauges.try_emplace(name, Gauge{.min = value, .mean = value, .max = value})
            .first->second;
    if (gauge_counts_[name] > 0)
      second_highest_[name] = std::max(second_highest_[name], std::min(gauge.max, value));
    gauge.min = std::min(gauge.min, value);
    gauge.max = std::max(gauge.max, value);
    gauge.mean += (value - gauge.mean) / static_cast<double>(++gauge_counts_[name]);
  }
}

std::optional<double> TelemetryWindow::mean_power() const {
  // Sensors move in steps of about 0.1 s, and a GPU's power gauge averages over the last second.
  if (first_energy_ && last_energy_ && last_energy_->time - first_energy_->time >= Seconds(0.5)) {
    return (last_energy_->joules - first_energy_->joules) /
           (last_energy_->time - first_energy_->time).count();
  }
  constexpr std::size_t enough_readings = 20;
  const auto power = gathered_.gauge("power_w");
  return power && gathered_.readings >= enough_readings ? std::optional(power->mean) : std::nullopt;
}

Telemetry TelemetryWindow::take(std::optional<double> rate) {
  if (const auto watts = mean_power(); rate && watts && *watts > 0)
    gathered_.work_per_joule = *rate / *watts;
  // The last reading has none after it to show whether it was a spike.
  const std::map<std::string, Gauge> under_load = gathered_.gauges;
  if (latest_idle_gauges_) {
    std::erase_if(*latest_idle_gauges_, [&](const auto& gauge) {
      return gathered_.gauges.contains(gauge.first) && !outlasts_load(gauge.first);
    });
    add_gauges(*latest_idle_gauges_);
  }
  for (const auto& [name, gauge] : under_load) {
    constexpr double leap = 10;  // C
    if (name.ends_with("temperature_c") && gauge_counts_[name] >= 4 &&
        gauge.max >= gathered_.gauges[name].max && gauge.max - second_highest_[name] >= leap)
      gathered_.below_spike[name] = second_highest_[name];
  }
  Telemetry taken = std::exchange(gathered_, {});
  second_highest_.clear();
  gauge_counts_.clear();
  latest_idle_gauges_.reset();
  first_energy_ = last_energy_ = std::nullopt;
  return taken;
}

}  // namespace hotsoak
