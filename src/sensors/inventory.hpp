#pragma once

#include <span>

#include "model/inventory.hpp"
#include "model/plan.hpp"
#include "platform/system_files.hpp"
#include "platform/topology.hpp"

namespace hotsoak {

/// The machine, with the GPUs among `devices`. It calls no GPU driver and no shared file system, so
/// it cannot hang on one.
Inventory take_inventory(const SystemFiles& files, const Topology& topology,
                         std::span<const DeviceInfo> devices);

}  // namespace hotsoak
