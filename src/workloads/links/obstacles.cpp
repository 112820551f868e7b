#include "workloads/links/obstacles.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "device/plugin.hpp"
#include "model/device_id.hpp"
#include "platform/launcher.hpp"
#include "workloads/links/ends.hpp"

namespace hotsoak::links {
namespace {

std::string absent_gpu(const std::string& number, const DeviceInfo& device) {
  if (!device.is_gpu()) return "a GPU was named, and the device is the CPU";
  std::vector<std::string> names{device.name};
  for (const Peer& peer : device.peers) names.push_back(peer.name);
  return fmt::format("there is no {} among this run's working GPUs, which are {}",
                     device.name_of_sibling(number), fmt::join(names, ", "));
}

std::string absent_node(const Fields& params, std::string_view key, const DeviceInfo& device) {
  std::vector<int> numbers;
  for (const NumaNode& node : device.numa_nodes) {
    if (node.memory > Bytes{}) numbers.push_back(node.number);
  }
  if (!params.has(key) || std::ranges::count(numbers, number_in(params, key)) > 0) return "";
  return fmt::format("{} {}: no such NUMA node has memory for this process; choose among {}",
                     flag_of(key), params.text_or_empty(key), fmt::join(numbers, ", "));
}

}  // namespace

std::string node_obstacle(const Fields& params, const DeviceInfo& device) {
  if (params.has("src_gpu")) return absent_gpu(params.text_or_empty("src_gpu"), device);
  for (const char* key : {"numa_node", "src_numa", "dst_numa"}) {
    if (std::string obstacle = absent_node(params, key, device); !obstacle.empty()) return obstacle;
  }
  return "";
}

std::string peer_obstacle(const Fields& params, const DeviceInfo& device) {
  if (params.has("src_gpu")) return node_obstacle(params, device);
  const Peer* peer = chosen_peer(params, device);
  if (device.is_gpu() && device.peers.empty() &&
      (!params.has("dst_gpu") ||
       device.name == device.name_of_sibling(params.text_or_empty("dst_gpu"))))
    return "it needs a second GPU";
  if (params.has("dst_gpu") && peer == nullptr)
    return absent_gpu(params.text_or_empty("dst_gpu"), device);
  if (peer != nullptr && !peer->accessible)
    return fmt::format("{} has no peer access to {}; see {}", device.name, peer->name,
                       traits_of(device.id().kind).show_peer_access);
  if (peer != nullptr && params.text("mode") == "together" && device.identity.flag("one_process"))
    return "its compute mode allows a GPU one process, and --mode together needs two";
  if (params.text_or_empty("transport") == "nvshmem") {
    if (std::string obstacle = nvshmem_obstacle(device); !obstacle.empty())
      return obstacle + "; add --transport p2p";
  }
  return node_obstacle(params, device);
}

std::string two_ranks_obstacle(const Fields& params, const DeviceInfo& device) {
  const Launch launch = find_launch();
  if (!has_enough_ranks(params))
    return fmt::format(
        "it needs two ranks and has {}; start it with 'srun -N 2 -n 2' or 'mpirun -n 2'",
        launch.ranks);
  // Only rank 0 checks and reports the remaining conditions.
  if (launch.rank > 0) return "";
  if (params.has("src_gpu") || (params.has("dst_gpu") && !device.is_gpu()))
    return absent_gpu(params.text_or_empty("src_gpu"), device);
  const std::string obstacle = absent_node(params, "src_numa", device);
  return obstacle.empty() ? plugin_obstacle("mpi", "MPI") : obstacle;
}

std::string nvshmem_obstacle(const DeviceInfo& gpu) {
  const VendorTraits& vendor = traits_of(gpu.id().kind);
  return vendor.has_nvshmem ? plugin_obstacle("nvshmem", "NVSHMEM")
                            : fmt::format("NVSHMEM does not run on {}'s GPUs", vendor.maker);
}

std::string plugin_obstacle(std::string_view plugin, std::string_view library) {
  return has_plugin(plugin) ? "" : fmt::format("hotsoak was built without {}", library);
}

}  // namespace hotsoak::links
