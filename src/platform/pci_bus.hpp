#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "platform/system_files.hpp"

namespace hotsoak {

/// The address of each device on the bus, such as `0000:17:00.0`.
std::vector<std::string> pci_addresses(const SystemFiles& files);

/// The folder that describes the device at that address.
std::filesystem::path pci_folder(const std::string& address);

/// `10de:2330`. Empty if it cannot be read.
std::string pci_id(const SystemFiles& files, const std::string& address);

}  // namespace hotsoak
