#pragma once

#include <map>

#include "model/plan.hpp"
#include "model/telemetry.hpp"

/// Telemetry under torch-hammer's names.
namespace hotsoak::compat::hammer {

/// The columns of a verbose row after the rate, which depend on the device's vendor.
std::vector<std::string_view> telemetry_columns(const DeviceInfo& device);

/// What the device is, and what is known of it from a reading.
Fields telemetry_of(const DeviceInfo& device, const std::string& host, const Reading& reading);

/// `FIELD_min`, `FIELD_mean` and `FIELD_max` of each gauge that is known.
Fields statistics_of(const Telemetry& telemetry);

/// The means of gauges over all but the first few readings.
class LateMeans {
 public:
  explicit LateMeans(std::size_t skipped) : to_skip_(skipped) {}

  void add(const Reading& reading);
  /// Changes nothing if there were no more than those few.
  void replace_means_in(Telemetry& telemetry);

 private:
  std::size_t to_skip_;
  TelemetryWindow window_;
};

}  // namespace hotsoak::compat::hammer
