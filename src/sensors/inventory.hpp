#pragma once

#include <span>

#include "model/inventory.hpp"
#include "model/plan.hpp"
#include "platform/system_files.hpp"
#include "platform/topology.hpp"

namespace hotsoak {

/// Describes the machine and the GPUs in `devices`. It uses no GPU driver and no shared file
/// system, so neither can make it hang.
Inventory take_inventory(const SystemFiles& files, const Topology& topology,
                         std::span<const DeviceInfo> devices);

}  // namespace hotsoak
