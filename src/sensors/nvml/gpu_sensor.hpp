#pragma once

#include "sensors/sensors.hpp"

namespace hotsoak::nvml {

Sensor open_sensor(const DeviceInfo& gpu);

}  // namespace hotsoak::nvml
