#pragma once

#include <cstdint>
#include <optional>

#include "base/units.hpp"
#include "platform/system_files.hpp"

/// What the machine and this process's control groups (v1 or v2) let it use.
namespace hotsoak {

struct MemoryBudget {
  Bytes total;
  /// The memory that can be allocated without swapping or being killed.
  Bytes free;
};

/// The memory of the NUMA nodes that have CPUs. On Grace, each GPU's memory is a node without any,
/// and /proc/meminfo counts it too. Nothing if the kernel shows no nodes.
std::optional<MemoryBudget> cpu_node_memory(const SystemFiles& files);

/// Returns nothing if the system does not report its memory.
std::optional<MemoryBudget> memory_budget(const SystemFiles& files);

/// Whether so little is free that a process may stand still, waiting for memory.
bool is_out_of_memory(const SystemFiles& files);

/// CPU time per second, in cores; nothing if unlimited.
std::optional<double> cpu_quota(const SystemFiles& files);

/// How long this process's threads, together, have been ready to run and had no CPU. Zero if the
/// kernel does not count it.
Seconds time_preempted(const SystemFiles& files);

/// How much memory this process may pin. Nothing if there is no limit.
std::optional<Bytes> memlock_limit(const SystemFiles& files);

/// A counter that rises when the kernel kills a process of ours for memory.
std::uint64_t memory_kill_count(const SystemFiles& files);

}  // namespace hotsoak
