#pragma once

#include "workloads/workload.hpp"

/// The `numa_node` option, which restricts a CPU's case to one NUMA node's cores and memory.
namespace hotsoak {

Option numa_node_option();

/// `all` is each node that has both memory and some of the device's CPUs.
std::vector<Fields> on_numa_nodes(Fields params, const DeviceInfo& device);
std::string numa_node_obstacle(const Fields& params, const DeviceInfo& device);
void arrange_on_numa_node(const DeviceInfo& device, Case& planned);

}  // namespace hotsoak
