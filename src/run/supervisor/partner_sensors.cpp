#include "run/supervisor/partner_sensors.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace hotsoak {
namespace {

constexpr std::array thermometers{"temperature_c", "junction_temperature_c",
                                  "memory_temperature_c"};

/// The members are in falling order of gravity.
struct Trouble {
  bool is_broken = false;
  bool lacks_nvlinks = false;
  bool has_xids = false;
  /// In how many readings, for its commonest reason.
  std::size_t slowdowns = 0;
  /// Degrees above the coolest GPU, if well above it.
  long heat = 0;
  bool has_errors = false;

  auto operator<=>(const Trouble&) const = default;
};

double highest_of(const Telemetry& gpu, const char* gauge) {
  return gpu.gauge(gauge).value_or(Gauge{}).max;
}

/// A cold GPU may show `sw_thermal` for no reason, and another's heat must not make that
/// believable. So it counts only from the hottest.
std::map<std::string, std::size_t> slowdowns_of(const Telemetry& gpu, const Telemetry& hottest) {
  auto reasons = gpu.throttle.value_or(std::map<std::string, std::size_t>());
  const bool is_hottest = highest_of(gpu, "temperature_c") >= highest_of(hottest, "temperature_c");
  std::erase_if(reasons, [&](const auto& reason) {
    return reason.first == "sw_thermal" ? !is_hottest : !reason.first.starts_with("hw_");
  });
  return reasons;
}

std::map<std::string, double> errors_of(const Telemetry& gpu) {
  std::map<std::string, double> errors = gpu.increases;
  std::erase_if(errors,
                [](const auto& error) { return error.first == "energy_j" || error.second == 0; });
  return errors;
}

/// `extremes` has the coolest GPU's highest reading as a gauge's `min`, and the hottest's as `max`.
Trouble trouble_of(const Telemetry& gpu, const Telemetry& extremes, bool lacks_nvlinks) {
  constexpr long well_above = 10;  // C
  Trouble trouble{.is_broken = gpu.lost || highest_of(gpu, "row_remap_failed") > 0,
                  .lacks_nvlinks = lacks_nvlinks,
                  .has_xids = gpu.xids && !gpu.xids->empty()};
  for (const auto& [counter, count] : errors_of(gpu)) {
    trouble.has_errors = true;
    trouble.is_broken |= counter.ends_with("_uncorrected") || counter == "resets_required";
  }
  for (const auto& [reason, readings] : slowdowns_of(gpu, extremes))
    trouble.slowdowns = std::max(trouble.slowdowns, readings);
  for (const auto& [thermometer, range] : extremes.gauges) {
    const long above = std::lround(highest_of(gpu, thermometer.c_str()) - range.min);
    if (above > well_above) trouble.heat = std::max(trouble.heat, above);
  }
  return trouble;
}

Telemetry extremes_of(const Telemetry& own, const std::map<std::string, Telemetry>& partners) {
  Telemetry extremes;
  for (const char* thermometer : thermometers) {
    const auto first = own.gauge(thermometer);
    if (!first) continue;
    Gauge range{.min = first->max, .max = first->max};
    for (const auto& [name, partner] : partners) {
      const double highest = partner.gauge(thermometer).value_or(*first).max;
      range = {.min = std::min(range.min, highest), .max = std::max(range.max, highest)};
    }
    extremes.gauges[thermometer] = range;
  }
  return extremes;
}

void add_events(const Telemetry& partner, const Telemetry& extremes, Telemetry& seen) {
  seen.lost |= partner.lost;
  for (const char* remap : {"row_remap_failed", "row_remap_pending"}) {
    if (highest_of(partner, remap) > highest_of(seen, remap))
      seen.gauges[remap] = partner.gauges.at(remap);
  }
  for (const auto& [counter, count] : errors_of(partner)) seen.increases[counter] += count;
  for (const int xid : partner.xids.value_or(std::set<int>()))
    (seen.xids ? *seen.xids : seen.xids.emplace()).insert(xid);
  // Not summed: a moment's slowdown on each of several GPUs is no lasting one.
  for (const auto& [reason, readings] : slowdowns_of(partner, extremes)) {
    std::size_t& most = (seen.throttle ? *seen.throttle : seen.throttle.emplace())[reason];
    most = std::max(most, readings);
  }
}

}  // namespace

std::string add_partners_sensors(const std::map<std::string, Telemetry>& partners, Telemetry& seen,
                                 const std::set<std::string>& short_of_nvlinks) {
  const Telemetry extremes = extremes_of(seen, partners);
  Trouble gravest = trouble_of(seen, extremes, short_of_nvlinks.contains(""));
  std::string suspect;
  for (const auto& [name, partner] : partners) {
    add_events(partner, extremes, seen);
    if (const Trouble trouble = trouble_of(partner, extremes, short_of_nvlinks.contains(name));
        trouble > gravest) {
      gravest = trouble;
      suspect = name;
    }
  }
  for (const auto& [thermometer, range] : extremes.gauges) seen.gauges[thermometer].max = range.max;
  if (!suspect.empty() && short_of_nvlinks.contains(suspect)) {
    seen.nvlinks_down = partners.at(suspect).nvlinks_down;
    seen.gauges["nvlinks_active"] = partners.at(suspect).gauges.at("nvlinks_active");
  }
  return suspect;
}

}  // namespace hotsoak
