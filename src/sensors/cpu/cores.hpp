#pragma once

#include <optional>
#include <vector>

#include "model/plan.hpp"
#include "platform/system_files.hpp"

/// What sysfs says of the cores, those outside the cpuset included, which hwloc hides.
namespace hotsoak {

/// Nothing if the kernel does not say.
std::optional<std::size_t> online_cores(const SystemFiles& files);

struct ThreadCounts {
  std::size_t online = 0;
  /// Those that turning SMT off has stopped are not counted.
  std::size_t offline = 0;
};

std::optional<ThreadCounts> thread_counts(const SystemFiles& files);

/// The logical CPUs that share a core with one of `cpus`, and are not among them.
CpuList sibling_threads(const SystemFiles& files, std::span<const int> cpus);

/// Sorts the CPUs by socket, and by all that makes one healthy core faster than another.
std::vector<CoreGroup> core_groups(const SystemFiles& files, const CpuList& cpus);

/// The lowest base clock among the CPUs, if the kernel or the model's name says it.
std::optional<double> base_clock_mhz(const SystemFiles& files, const CpuList& cpus,
                                     const std::string& model);

bool is_virtual_machine(const SystemFiles& files);

}  // namespace hotsoak
