#pragma once

#include <optional>
#include <string>

#include "model/plan.hpp"
#include "platform/system_files.hpp"
#include "platform/topology.hpp"

namespace hotsoak {

/// Throws InputError if the cpuset forbids one of the CPUs.
void require_permitted(const Topology& topology, const CpuList& cpus);

std::vector<NumaNode> host_numa_nodes(const Topology& topology, const SystemFiles& files,
                                      const CpuList& cpus);

/// The host's CPU as a device: a thread for each granted core, as far as the CPU quota reaches, or
/// for each of `chosen`.
DeviceInfo describe_cpu(const Topology& topology, const SystemFiles& files,
                        const std::optional<CpuList>& chosen);

}  // namespace hotsoak
