#pragma once

#include "model/plan.hpp"

namespace hotsoak {

/// Whether it is an SXM module, and not a PCIe card.
bool is_sxm_module(const DeviceInfo& gpu);

}  // namespace hotsoak
