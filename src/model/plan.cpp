#include "model/plan.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <stdexcept>

namespace hotsoak {

std::span<const std::string_view> names_of(Fault::Cause /*any*/) {
  static constexpr std::array<std::string_view, 5> names{"other", "lost", "not_started", "too_few",
                                                         "withheld"};
  return names;
}

std::span<const std::string_view> names_of(Notice::Kind /*any*/) {
  static constexpr std::array<std::string_view, 10> names{
      "no_device",     "test_skipped", "baseline_unmatched", "baseline_partial", "table_unfit",
      "unstarted_gpu", "lost_gpu",     "broken_driver",      "broken_fabric",    "silent_driver"};
  return names;
}

bool blames_node(const Notice& notice, const Policy& policy) {
  return policy.checks_before_load &&
         (notice.kind == Notice::Kind::broken_driver || notice.kind == Notice::Kind::broken_fabric);
}

std::string DeviceInfo::core_kinds(const CpuList& among) const {
  std::map<std::size_t, std::size_t> cores_by_kind;
  for (const CoreGroup& group : core_groups) {
    for (const int cpu : group.cpus) {
      if (std::ranges::binary_search(among, cpu)) ++cores_by_kind[group.kind];
    }
  }
  return cores_by_kind.empty() ? "" : fmt::format("{}", cores_by_kind);
}

DeviceId DeviceInfo::id() const {
  DeviceId found = parse_device_name(name).value_or(DeviceId{.kind = DeviceKind::other_gpu});
  found.kind = stands_for.value_or(found.kind);
  found.uuid = identity.text_or_empty("uuid");
  found.serial = identity.text_or_empty("serial");
  found.pci_address = identity.text_or_empty("pci_address");
  return found;
}

std::string DeviceInfo::name_of_sibling(std::string_view number) const {
  return device_name_of(is_numbered_gpu(name) ? kind_named(name) : usual_gpu, number);
}

std::optional<UtcTime> Plan::start_time() const {
  const std::optional<UtcTime> whole = parse_utc(started);
  return whole ? std::optional(*whole + started_fraction) : std::nullopt;
}

const DeviceInfo* Plan::find_device(std::string_view name) const {
  const auto found = std::ranges::find(devices, name, &DeviceInfo::name);
  return found == devices.end() ? nullptr : &*found;
}

const DeviceInfo& Plan::device(std::string_view name) const {
  const DeviceInfo* found = find_device(name);
  if (found == nullptr) throw std::out_of_range("the plan has no device " + std::string(name));
  return *found;
}

const Port* DeviceInfo::find_port(std::string_view port) const {
  const auto found = std::ranges::find(ports, port, &Port::name);
  return found == ports.end() ? nullptr : &*found;
}

const Port* Plan::find_port(std::string_view name) const {
  for (const DeviceInfo& device : devices) {
    if (const Port* port = device.find_port(name)) return port;
  }
  return nullptr;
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
