#include "results/write/time_series.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/stored/json_fields.hpp"

namespace hotsoak {
namespace {

std::optional<double> hottest_in(const Telemetry& seen) {
  std::optional<double> hottest;
  for (const auto& [name, gauge] : seen.gauges) {
    if (name.ends_with("temperature_c")) hottest = std::max(hottest.value_or(gauge.max), gauge.max);
  }
  return hottest;
}

}  // namespace

double shortened(double value) { return parse_real(fmt::format("{:.6g}", value)); }

std::optional<SensorWindow> TimeSeries::add(const Reading& reading) {
  Track& track = tracks_[reading.device];
  track.window.add(reading, true);
  const Telemetry& so_far = track.window.gathered();
  const std::optional<double> celsius = hottest_in(so_far);
  if (!track.peak_celsius) track.peak_celsius = celsius;
  constexpr double notable_rise = 3;  // C
  const bool is_news = !std::ranges::includes(track.last_errors, so_far.errors()) ||
                       (celsius && *celsius >= track.peak_celsius.value_or(0) + notable_rise);
  // All devices together get about this many points each time the run grows by a factor of e.
  constexpr double points_per_growth = 4000;
  const Seconds spacing =
      reading.time * static_cast<double>(std::max<std::size_t>(devices_, 8)) / points_per_growth;
  if (!is_news && reading.time - track.last_point < std::max(spacing, Seconds(1)))
    return std::nullopt;

  track.last_point = reading.time;
  track.last_errors = so_far.errors();
  track.peak_celsius = std::max(track.peak_celsius, celsius);
  return SensorWindow{
      .device = reading.device, .until = reading.time, .telemetry = track.window.take()};
}

std::string telemetry_line(const SensorWindow& point) {
  const Telemetry& seen = point.telemetry;
  Json values = Json::object();
  for (const auto& [name, gauge] : seen.gauges) {
    // A peak of heat must not be averaged away.
    values[name] = shortened(name.ends_with("temperature_c") ? gauge.max : gauge.mean);
  }
  for (const auto& [name, increase] : seen.increases) {
    if (increase > 0) values["increases"][name] = shortened(increase);
  }
  if (seen.throttle && !seen.throttle->empty()) values["throttle"] = *seen.throttle;
  if (seen.xids && !seen.xids->empty()) values["xids"] = *seen.xids;
  if (!seen.nvlinks_down.empty()) values["nvlinks_down"] = seen.nvlinks_down;
  if (seen.lost) values["lost"] = true;
  if (values.empty()) return "";
  Json line{{"type", "telemetry"},
            {"device", point.device},
            {"seconds", point.until.count()},
            {"readings", seen.readings}};
  line.update(values);
  return dump(line) + '\n';
}

}  // namespace hotsoak
