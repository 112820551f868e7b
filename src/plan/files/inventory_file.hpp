#pragma once

#include <filesystem>

#include "model/inventory.hpp"

namespace hotsoak {

/// Reads what `hotsoak info --json` wrote, or the `system` of a run's JSON. Throws InputError with
/// the file and the line.
Inventory read_inventory(const std::filesystem::path& path);

}  // namespace hotsoak
