#pragma once

#include "workloads/workload.hpp"

/// Choosing the two ends of a link: what `all` means here, what cannot be, and who takes part.
namespace hotsoak::links {

using Cases = std::vector<Fields>;

/// The NUMA node that is nearest the device.
int near_node(const DeviceInfo& device);

/// Resolves `all` and `near` in the option `key` of each case.
Cases on_nodes(const Cases& cases, std::string_view key, const DeviceInfo& device);
/// One case for each other GPU, in the order of a rotation so that the cases of a step never share
/// an end; on a CPU, one for each pair of NUMA nodes. None for a GPU that is not `src_gpu`.
Cases to_peers(Fields params, const DeviceInfo& device);
/// The one case of the device that `src_gpu` names, or of the first; none for any other.
Cases on_one_device(Fields params, const DeviceInfo& device);

/// Each is empty if nothing is in the way.
std::string node_obstacle(const Fields& params, const DeviceInfo& device);
std::string peer_obstacle(const Fields& params, const DeviceInfo& device);
std::string two_ranks_obstacle(const Fields& params, const DeviceInfo& device);
/// For a plugin that this build lacks.
std::string plugin_obstacle(std::string_view plugin, std::string_view library);

/// The GPU that `dst_gpu` names, if it is one of the device's peers.
const Peer* chosen_peer(const Fields& params, const DeviceInfo& device);

/// For the cases within a node, and for those of two ranks.
void arrange_in_node(const DeviceInfo& device, Case& planned);
void arrange_across_ranks(const DeviceInfo& device, Case& planned);

}  // namespace hotsoak::links
