#pragma once

#include "device/device.hpp"
#include "workloads/checker.hpp"

namespace hotsoak {

/// The real parts of an array on a device.
Source stored_on(Device& device, View array);

/// The digests of an array's blocks, computed on the device.
std::vector<std::uint64_t> digests_on(Device& device, View array);

/// Plants a fault. Bit 0 is the lowest.
void flip_bit(Device& device, View element, std::size_t bit);

}  // namespace hotsoak
