#pragma once

#include "workloads/workload.hpp"

namespace hotsoak {

/// The longest that one launch can take on a device that still works. Deadlines are based on it.
Seconds slowest_launch(const Workload& workload, const Fields& params, const DeviceInfo& device);

}  // namespace hotsoak
