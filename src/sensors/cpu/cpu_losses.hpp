#pragma once

#include <span>
#include <vector>

#include "base/units.hpp"
#include "platform/system_files.hpp"

namespace hotsoak {

/// Time in which this process was ready to run but had no CPU. Only differences between two
/// readings mean anything. A value is zero if the kernel does not count it.
struct CpuLosses {
  /// Time spent waiting for other processes or for a CPU quota, summed over all threads.
  Seconds waited{};
  /// What a hypervisor gave to other guests, as a mean over the CPUs.
  Seconds stolen{};
  /// What ran on each of the other threads of their cores.
  std::vector<Seconds> siblings_busy{};
};

CpuLosses cpu_losses(const SystemFiles& files, std::span<const int> cpus);

}  // namespace hotsoak
