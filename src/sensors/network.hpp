#pragma once

#include <vector>

#include "base/fields.hpp"
#include "platform/system_files.hpp"

namespace hotsoak {

/// The interfaces that have hardware, with their state, speed, driver and firmware.
std::vector<Fields> network_links(const SystemFiles& files);

/// InfiniBand and RoCE ports. Each error counter that is not zero is a field named `errors.NAME`.
std::vector<Fields> rdma_ports(const SystemFiles& files);

}  // namespace hotsoak
