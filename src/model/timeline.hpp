#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/units.hpp"

namespace hotsoak {

/// Means over one stretch of a case: `rate`, `power_w`, `temperature_c`, `clock_mhz`.
struct TimelinePoint {
  /// From the start of sampling.
  Seconds time{};
  std::map<std::string, double> values{};
};

/// Values over time in bounded memory: when the stretches run out, neighbours are joined.
class Timeline {
 public:
  static constexpr std::size_t capacity = 64;

  void add(Seconds time, const std::string& name, double value);
  /// One for the middle of each stretch that has a value.
  [[nodiscard]] std::vector<TimelinePoint> points() const;
  /// The means of the stretch that holds `time`.
  [[nodiscard]] std::map<std::string, double> at(Seconds time) const;

 private:
  struct Sum {
    double total = 0;
    double count = 0;
  };

  std::vector<std::map<std::string, Sum>> stretches_{capacity};
  Seconds width_{0.25};
};

}  // namespace hotsoak
