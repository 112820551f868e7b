#include "model/replica.hpp"

namespace hotsoak {

Replica replica_of(const std::string& host, const DeviceInfo& device) {
  const DeviceId id = device.id();
  const DeviceFacts facts = device.facts();
  return {.host = host,
          .device = device.name,
          .model = device.model,
          .serial = id.serial,
          .uuid = id.uuid,
          .pci_address = id.pci_address,
          .cores = device.cores,
          .core_kinds = device.core_kinds(device.cpus),
          .has_other_processes = device.is_gpu() && facts.other_processes.has_value(),
          .is_virtual_cpu = facts.virtual_machine};
}

}  // namespace hotsoak
