#pragma once

#include <string>
#include <vector>

#include "model/inventory.hpp"
#include "platform/system_files.hpp"

namespace hotsoak {

/// The rows of the inventory's `memory_controllers`, with EDAC's counts since boot.
std::vector<Fields> memory_controllers(const SystemFiles& files);

/// Reads again the tables of an inventory that can change during a run.
class HostSensor {
 public:
  HostSensor(SystemFiles files, const Inventory& earlier);

  /// A broken adapter can make it hang.
  [[nodiscard]] Inventory read() const;

 private:
  SystemFiles files_;
  std::vector<std::string> pci_addresses_;
};

}  // namespace hotsoak
