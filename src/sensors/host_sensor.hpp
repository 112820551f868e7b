#pragma once

#include <string>
#include <vector>

#include "model/inventory.hpp"
#include "platform/system_files.hpp"
#include "sensors/log/kernel_log.hpp"

namespace hotsoak {

/// The rows of the inventory's `memory_controllers`, with EDAC's counts since boot.
std::vector<Fields> memory_controllers(const SystemFiles& files);

/// Reads again the tables of an inventory that can change during a run.
class HostSensor {
 public:
  HostSensor(const SystemFiles& files, const Inventory& earlier);

  /// The logged errors are those since the last reading. A broken adapter can make it hang.
  Inventory read(bool thorough);

 private:
  SystemFiles files_;
  std::vector<std::string> pci_addresses_;
  KernelLog log_;
};

}  // namespace hotsoak
