#pragma once

#include <span>
#include <string>

#include "plan/gpus.hpp"

namespace hotsoak {

/// For a dry run on a login node: made-up GPUs, enough for `--expect-gpus` and for the devices that
/// `names` asks for.
GpuInventory assumed_gpus(const Fields& settings, std::span<const std::string> names);

bool is_assumed(const DeviceInfo& device);

}  // namespace hotsoak
