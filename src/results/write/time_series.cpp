#include "results/write/time_series.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "model/stored/json.hpp"

namespace hotsoak {

double shortened(double value) { return parse_real(fmt::format("{:.6g}", value)); }

std::optional<std::string> TimeSeries::add(const Reading& reading) {
  Track& track = tracks_[reading.device];
  track.window.add(reading, true);
  // All devices together get about this many points each time the run grows by a factor of e.
  constexpr double points_per_growth = 4000;
  const Seconds spacing =
      reading.time * static_cast<double>(std::max<std::size_t>(devices_, 8)) / points_per_growth;
  if (reading.time - track.last_point < std::max(spacing, Seconds(1))) return std::nullopt;
  track.last_point = reading.time;

  const Telemetry point = track.window.take();
  Json values = Json::object();
  for (const auto& [name, gauge] : point.gauges) {
    // A peak of heat must not be averaged away.
    values[name] = shortened(name.ends_with("temperature_c") ? gauge.max : gauge.mean);
  }
  for (const auto& [name, increase] : point.increases) {
    if (increase > 0) values["increases"][name] = shortened(increase);
  }
  if (point.throttle && !point.throttle->empty()) values["throttle"] = *point.throttle;
  if (point.xids && !point.xids->empty()) values["xids"] = *point.xids;
  if (point.lost) values["lost"] = true;
  if (values.empty()) return std::nullopt;
  Json line{{"type", "telemetry"},
            {"device", reading.device},
            {"seconds", shortened(reading.time.count())}};
  line.update(values);
  return dump(line) + '\n';
}

}  // namespace hotsoak
