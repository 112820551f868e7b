#pragma once

#include <span>

#include "device/device.hpp"

namespace hotsoak::cuda {

/// The fastest of a library's candidates, by timing them in turn. One that the library refuses to
/// launch is passed over; if it refuses all, so is the case.
Kernel fastest_of(Device& device, std::span<const Kernel> candidates);

}  // namespace hotsoak::cuda
