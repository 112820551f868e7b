#pragma once

#include <memory>

#include "device/device.hpp"
#include "model/plan.hpp"

namespace hotsoak {

/// Places this process for the device, and loads its back end.
std::unique_ptr<Device> open_device(const DeviceInfo& info, std::optional<int> memory_node);

/// The life of a worker process: measures the cases that arrive on its channel, all on one device,
/// until the channel closes.
void serve_cases();

}  // namespace hotsoak
