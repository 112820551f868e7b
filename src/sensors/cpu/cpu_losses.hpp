#pragma once

#include <span>

#include "base/units.hpp"
#include "platform/system_files.hpp"

namespace hotsoak {

/// Time in which this process was ready to run and did not, from an arbitrary start. Each is zero
/// where the kernel keeps no count.
struct CpuLosses {
  /// Behind other processes or a CPU quota, summed over its threads.
  Seconds waited{};
  /// What a hypervisor gave to other guests, as a mean over the CPUs.
  Seconds stolen{};
};

CpuLosses cpu_losses(const SystemFiles& files, std::span<const int> cpus);

}  // namespace hotsoak
