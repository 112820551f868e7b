// macOS has no control groups, and no files that tell of memory.

#include "platform/limits.hpp"

#include <mach/mach.h>
#include <sys/resource.h>

#include <algorithm>

#include "platform/macos/sysctl.hpp"

namespace hotsoak {

std::optional<MemoryBudget> cpu_node_memory(const SystemFiles& /*files*/) { return std::nullopt; }

std::optional<MemoryBudget> memory_budget(const SystemFiles& /*files*/) {
  // Each call of mach_host_self would take another reference to the port.
  static const mach_port_t host = mach_host_self();
  const auto total = sysctl_value<std::uint64_t>("hw.memsize");
  vm_statistics64_data_t pages{};
  mach_msg_type_number_t count = HOST_VM_INFO64_COUNT;
  if (!total || host_statistics64(host, HOST_VM_INFO64, reinterpret_cast<host_info64_t>(&pages),
                                  &count) != KERN_SUCCESS)
    return std::nullopt;
  // The kernel drops cached files and purgeable pages before it compresses or swaps. Pages that
  // were read ahead count both as free and as cached.
  const std::uint64_t unused =
      pages.free_count - std::min(pages.free_count, pages.speculative_count);
  const std::uint64_t available = unused + pages.external_page_count + pages.purgeable_count;
  return MemoryBudget{.total = {*total},
                      .free = {std::min<std::uint64_t>(*total, available * vm_kernel_page_size)}};
}

std::optional<double> cpu_quota(const SystemFiles& /*files*/) { return std::nullopt; }

Seconds time_preempted(const SystemFiles& /*files*/) { return {}; }

std::optional<Bytes> memlock_limit(const SystemFiles& /*files*/) {
  rlimit limit{};
  if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
    return std::nullopt;
  return Bytes{limit.rlim_cur};
}

/// The kernel keeps no count that a process can read.
std::uint64_t memory_kill_count(const SystemFiles& /*files*/) { return 0; }

}  // namespace hotsoak
