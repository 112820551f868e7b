#include "plan/peers.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "model/device_id.hpp"
#include "sensors/cpu/host.hpp"
#include "sensors/gpu_hardware.hpp"

namespace hotsoak {
namespace {

/// Partitions share their GPU's links, and those of one GPU need none.
bool involves_partition(const DeviceInfo& one, const DeviceInfo& other) {
  return one.facts().partitions > 1 || other.facts().partitions > 1;
}

std::size_t nvlinks_between(const DeviceInfo& one, const DeviceInfo& other) {
  if (involves_partition(one, other)) return 0;
  const auto links_to = [](const DeviceInfo& gpu, const std::string& end) {
    return static_cast<std::size_t>(
        std::ranges::count(split(gpu.identity.text_or_empty("nvlink_ends"), ','), end));
  };
  const std::size_t direct =
      other.identity.has("pci_address") ? links_to(one, other.identity.text("pci_address")) : 0;
  return direct + std::min(links_to(one, "switch"), links_to(other, "switch"));
}

std::string route_without_nvlink(const SystemFiles& files, const DeviceInfo& one,
                                 const DeviceInfo& other) {
  // Links that the driver does not trace may be the way.
  if (one.identity.has("telemetry_error") || involves_partition(one, other) ||
      one.identity.text_or_empty("nvlink_ends").find('?') != std::string::npos)
    return "";
  std::string route = pcie_route(files, one.identity.text_or_empty("pci_address"),
                                 other.identity.text_or_empty("pci_address"));
  for (const auto& [key, lead] :
       {std::pair{"pcie_max_generation", ", generation "}, {"pcie_max_width", ", x"}}) {
    if (!route.empty() && one.identity.has(key) && other.identity.has(key))
      route += lead + std::to_string(std::min(one.identity.count(key), other.identity.count(key)));
  }
  return route;
}

}  // namespace

void describe_surroundings(const Topology& topology, std::vector<DeviceInfo>& gpus) {
  const SystemFiles files;
  for (DeviceInfo& gpu : gpus) {
    const std::string address = gpu.identity.text_or_empty("pci_address");
    gpu.numa_nodes = host_numa_nodes(topology, files, topology.granted_cpus());
    if (const auto node = numa_node_of(files, address))
      gpu.identity.set("numa_node", std::int64_t{*node});
    std::erase_if(gpu.peers, [&](const Peer& peer) {
      const auto other = std::ranges::find(gpus, peer.name, &DeviceInfo::name);
      return gpu.fault || other == gpus.end() || other->fault;
    });
    for (Peer& peer : gpu.peers) {
      const DeviceInfo& other = *std::ranges::find(gpus, peer.name, &DeviceInfo::name);
      peer.nvlinks = nvlinks_between(gpu, other);
      peer.route = peer.nvlinks > 0 ? counted(peer.nvlinks, traits_of(gpu.id().kind).link)
                                    : route_without_nvlink(files, gpu, other);
    }
  }
}

}  // namespace hotsoak
