#pragma once

#include <functional>

#include "model/gpu_survey.hpp"
#include "model/plan.hpp"
#include "model/telemetry.hpp"
#include "platform/system_files.hpp"

namespace hotsoak {

/// Reads one device's sensors, and the slow ones too if its argument is true. A broken driver can
/// make it hang.
using Sensor = std::function<Reading(bool)>;

/// What a GPU vendor's telemetry plugin offers. Each call may throw Unavailable, or hang.
struct SensorModule {
  /// Facts for DeviceInfo::identity, and `free_memory_bytes`.
  Fields (*describe)(const DeviceInfo& gpu);
  /// The GPUs that its driver shows, found without starting the compute runtime.
  DriverReport (*list)();
  /// The vendor's own numbers of the GPUs that its driver has lost.
  std::vector<int> (*find_lost)();
  Sensor (*open)(const DeviceInfo& gpu);
};

/// Clock, package temperature, RAPL energy and EDAC counts, as far as they are readable.
Sensor cpu_sensor(const SystemFiles& files, const DeviceInfo& cpu);

}  // namespace hotsoak
