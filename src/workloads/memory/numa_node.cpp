#include "workloads/memory/numa_node.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace hotsoak {
namespace {

const NumaNode* chosen_node(const Fields& params, const DeviceInfo& device) {
  const auto found = std::ranges::find_if(device.numa_nodes, [&](const NumaNode& node) {
    return std::to_string(node.number) == params.text_or_empty("numa_node") &&
           node.memory > Bytes{};
  });
  return found == device.numa_nodes.end() ? nullptr : &*found;
}

}  // namespace

Option numa_node_option() {
  return {
      .name = "numa_node",
      .help = "On a CPU, use only this NUMA node's cores and memory; all tests each node in turn",
      .least = 0,
      .choices = {"all"}};
}

std::vector<Fields> on_numa_nodes(Fields params, const DeviceInfo& device) {
  std::vector<Fields> cases;
  for (const NumaNode& node : device.numa_nodes) {
    if (params.text_or_empty("numa_node") != "all" || node.cpus.empty() || node.memory == Bytes{})
      continue;
    cases.emplace_back(params).set("numa_node", std::int64_t{node.number});
  }
  if (cases.empty()) cases.push_back(std::move(params));
  return cases;
}

std::string numa_node_obstacle(const Fields& params, const DeviceInfo& device) {
  if (!params.has("numa_node") || chosen_node(params, device) != nullptr) return "";
  if (device.is_gpu()) return "--numa-node is for the host's memory; add --device cpu";
  if (params.text_or_empty("numa_node") == "all")
    return "no NUMA node has both memory and granted CPUs";
  std::vector<int> numbers;
  for (const NumaNode& node : device.numa_nodes) {
    if (node.memory > Bytes{}) numbers.push_back(node.number);
  }
  return fmt::format("NUMA node {} has no memory for this process; choose among {}",
                     params.count("numa_node"), fmt::join(numbers, ", "));
}

void arrange_on_numa_node(const DeviceInfo& device, Case& planned) {
  const NumaNode* node = chosen_node(planned.params, device);
  if (node == nullptr) return;
  // A node with no CPUs is reached from all of them.
  planned.cpus = node->cpus;
  planned.memory_node = node->number;
}

}  // namespace hotsoak
