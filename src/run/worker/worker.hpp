#pragma once

#include <memory>

#include "device/device.hpp"
#include "model/plan.hpp"

namespace hotsoak {

/// Binds this process to the device's CPUs and memory, and loads its back end.
std::unique_ptr<Device> open_device(const DeviceInfo& info, std::optional<int> memory_node);

/// The main function of a worker process. Measures the cases that arrive on its channel, all on one
/// device, until the channel closes.
void serve_cases();

}  // namespace hotsoak
