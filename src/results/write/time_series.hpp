#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/telemetry.hpp"

namespace hotsoak {

/// Thins readings into points for the journal: one a second for each device at first, and then ever
/// fewer, so that a run's points grow with the logarithm of its length. No event is dropped.
class TimeSeries {
 public:
  explicit TimeSeries(std::size_t devices) : devices_(devices) {}

  /// The journal's line, if the reading completes a point.
  std::optional<std::string> add(const Reading& reading);

 private:
  struct Track {
    TelemetryWindow window;
    Seconds last_point{};
  };

  std::size_t devices_;
  std::map<std::string, Track> tracks_;
};

/// To six significant digits, which keeps a journal's frequent lines short.
double shortened(double value);

}  // namespace hotsoak
