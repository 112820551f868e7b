#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "model/plan.hpp"

struct hwloc_topology;

namespace hotsoak {

/// The cores, caches and NUMA nodes that this process may use.
class Topology {
 public:
  Topology();
  /// A made-up machine in hwloc's synthetic notation, such as `pack:2 l3:1 core:4 pu:2`.
  explicit Topology(const std::string& synthetic);

  /// The CPUs of this process's cpuset.
  [[nodiscard]] CpuList permitted_cpus() const;
  /// The CPUs of the cpuset that the launcher (`taskset`, `srun`) has bound this process to.
  [[nodiscard]] CpuList granted_cpus() const;
  /// The first of `cpus` on each core: sibling threads share its arithmetic units.
  [[nodiscard]] CpuList one_per_core(std::span<const int> cpus) const;
  /// Those of `cpus` that share a core, for each core that has several.
  [[nodiscard]] std::vector<CpuList> threads_by_core(std::span<const int> cpus) const;
  /// The total of the last-level caches that serve `cpus`.
  [[nodiscard]] Bytes last_level_cache(std::span<const int> cpus) const;
  /// The memory of the NUMA nodes that the cpuset permits; 0 if unknown.
  [[nodiscard]] Bytes permitted_memory() const;
  /// Each of `cpus` belongs to the first node that is near it.
  [[nodiscard]] std::vector<NumaNode> numa_nodes(std::span<const int> cpus) const;
  [[nodiscard]] std::size_t sockets() const;
  [[nodiscard]] std::optional<std::string> cpu_model() const;

 private:
  struct Destroy {
    void operator()(hwloc_topology* topology) const;
  };

  std::unique_ptr<hwloc_topology, Destroy> topology_;
};

/// Binds the calling thread, and the threads that it starts. Returns whether the kernel agreed.
bool bind_thread(std::span<const int> cpus);

/// Binds a range of memory to one NUMA node. With no range, binds all later allocations of the
/// calling thread and of the threads that it starts.
bool bind_memory(int node, std::span<std::byte> range = {});

}  // namespace hotsoak
