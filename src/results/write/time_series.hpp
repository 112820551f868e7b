#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/evidence.hpp"

namespace hotsoak {

/// Thins readings into points for the journal: one a second for each device at first, and then ever
/// fewer, so that a run's points grow with the logarithm of its length. A first error or a new peak
/// of heat ends a point at once, since the node may be about to crash.
class TimeSeries {
 public:
  explicit TimeSeries(std::size_t devices) : devices_(devices) {}

  /// The point, if the reading completes one.
  std::optional<SensorWindow> add(const Reading& reading);

 private:
  struct Track {
    TelemetryWindow window;
    Seconds last_point{};
    /// The kinds of error in the last point, and the highest temperature in any.
    std::set<std::string> last_errors;
    std::optional<double> peak_celsius;
  };

  std::size_t devices_;
  std::map<std::string, Track> tracks_;
};

/// A point as the journal's `telemetry` line; empty if it has nothing to say.
std::string telemetry_line(const SensorWindow& point);

/// To six significant digits, which keeps a journal's frequent lines short.
double shortened(double value);

}  // namespace hotsoak
