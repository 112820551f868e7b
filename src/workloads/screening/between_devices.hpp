#pragma once

#include "workloads/workload.hpp"

namespace hotsoak {

/// Completes a workload whose answers the judge compares between like devices.
inline Workload compared_between_devices(Workload workload) {
  workload.group = "screening";
  workload.default_duration = Seconds(10);
  workload.compares_devices = true;
  workload.arrange = [](const DeviceInfo& /*device*/, Case& planned) {
    // Its purpose is to try many sets of data, so it takes them as fast as they can be verified.
    planned.new_data = Seconds(0.001);
  };
  return workload;
}

}  // namespace hotsoak
