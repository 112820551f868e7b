#pragma once

#include <vector>

#include "model/plan.hpp"
#include "platform/topology.hpp"

namespace hotsoak {

/// Notes what each GPU can move data to: the run's other working GPUs, and the host's NUMA nodes.
/// A peer's route is left empty if it is not known.
void describe_surroundings(const Topology& topology, std::vector<DeviceInfo>& gpus);

}  // namespace hotsoak
