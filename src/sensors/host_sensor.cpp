#include "sensors/host_sensor.hpp"

#include <utility>

#include "model/facts.hpp"
#include "sensors/facts.hpp"
#include "sensors/network.hpp"
#include "sensors/pci.hpp"

namespace hotsoak {

std::vector<Fields> memory_controllers(const SystemFiles& files) {
  std::vector<Fields> rows;
  for (const auto& folder : files.list("/sys/devices/system/edac/mc", "mc")) {
    Fields& row = rows.emplace_back(Fields{{"name", folder.filename()}});
    put_errors(row, "corrected", files.number(folder / "ce_count"));
    put_errors(row, "uncorrected", files.number(folder / "ue_count"));
  }
  return rows;
}

HostSensor::HostSensor(SystemFiles files, const Inventory& earlier) : files_(std::move(files)) {
  for (const Fields& row : earlier.table("pci_devices")) {
    if (const auto device = facts_in<PciFacts>(row); !device.virtual_function)
      pci_addresses_.push_back(device.pci_address);
  }
}

Inventory HostSensor::read() const {
  Inventory seen{.facts = {},
                 .tables = {{"rdma_ports", rdma_ports(files_)},
                            {"memory_controllers", memory_controllers(files_)}}};
  for (const std::string& address : pci_addresses_) {
    if (auto row = pci_device(files_, address))
      seen.tables["pci_devices"].push_back(std::move(*row));
  }
  return seen;
}

}  // namespace hotsoak
