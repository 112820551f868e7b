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

/// Makes its table of GPUs anew.
void list_gpus_in(Inventory& inventory, std::span<const DeviceInfo> devices);

/// It changes at each boot. Empty if it cannot be read.
std::string boot_id_of(const SystemFiles& files);

}  // namespace hotsoak
