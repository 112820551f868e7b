#include "platform/pci_bus.hpp"

#include "base/text.hpp"

namespace hotsoak {

std::vector<std::string> pci_addresses(const SystemFiles& files) {
  std::vector<std::string> addresses;
  for (const auto& folder : files.list(pci_folder(""))) addresses.push_back(folder.filename());
  return addresses;
}

std::filesystem::path pci_folder(const std::string& address) {
  return std::filesystem::path("/sys/bus/pci/devices") / address;
}

std::string pci_id(const SystemFiles& files, const std::string& address) {
  const auto vendor = files.text(pci_folder(address) / "vendor");
  const auto device = files.text(pci_folder(address) / "device");
  return vendor && device ? replace_all(*vendor + ':' + *device, "0x", "") : "";
}

}  // namespace hotsoak
