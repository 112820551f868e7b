#pragma once

#include "system/sensors.hpp"

namespace hotsoak::nvml {

Sensor open_sensor(const DeviceInfo& gpu);

}  // namespace hotsoak::nvml
