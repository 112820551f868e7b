#include "model/plan.hpp"

#include <algorithm>
#include <stdexcept>

namespace hotsoak {

const DeviceInfo* Plan::find_device(std::string_view name) const {
  const auto found = std::ranges::find(devices, name, &DeviceInfo::name);
  return found == devices.end() ? nullptr : &*found;
}

const DeviceInfo& Plan::device(std::string_view name) const {
  const DeviceInfo* found = find_device(name);
  if (found == nullptr) throw std::out_of_range("the plan has no device " + std::string(name));
  return *found;
}

DeviceInfo part_used_by(const Case& planned, DeviceInfo device) {
  if (!planned.backend.empty()) device.backend = planned.backend;
  if (planned.cpus.empty()) return device;
  device.cpus = planned.cpus;
  if (device.is_gpu()) return device;
  device.cores = planned.cpus.size();
  const auto node = std::ranges::find(device.numa_nodes, planned.cpus, &NumaNode::cpus);
  if (node != device.numa_nodes.end()) device.cache = node->cache;
  return device;
}

}  // namespace hotsoak
