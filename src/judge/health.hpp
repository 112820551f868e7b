#pragma once

#include <string>
#include <vector>

#include "model/record.hpp"

namespace hotsoak {

struct Health {
  /// Each makes the device `unhealthy`.
  std::vector<std::string> faults;
  std::vector<std::string> warnings;
  /// For the first fault.
  std::string advice;
};

/// What a Record's telemetry says of its device.
Health assess_health(const Plan& plan, const Record& record);

/// Where it had fewer PCIe lanes or NVLinks under load than the device's baseline has.
std::vector<std::string> links_short_of_baseline(const DeviceInfo& device, const Record& record);

/// Whether it has NVLinks down that should be up.
bool lacks_nvlinks(const Plan& plan, const DeviceInfo& gpu, const Telemetry& seen);

bool is_sxm_module(const DeviceInfo& gpu);
bool is_hardware_xid(int xid);

}  // namespace hotsoak
