#pragma once

#include <map>
#include <string>
#include <vector>

#include "plan/gpus.hpp"

namespace hotsoak {

/// The GPUs that the driver does not list, where something shows that they are broken and not just
/// hidden. `files` is what opening each gave, by PCI address.
std::vector<Notice> absent_gpus(const GpuInventory& inventory,
                                const std::map<std::string, FileAccess>& files);

}  // namespace hotsoak
