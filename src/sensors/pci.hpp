#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/fields.hpp"
#include "platform/pci_bus.hpp"
#include "platform/system_files.hpp"

namespace hotsoak {

/// The driver that holds the device. Empty if none does, and nothing if that cannot be read.
std::optional<std::string> pci_driver(const SystemFiles& files, const std::string& address);

/// The folder that describes the link between a card and its slot. An AMD GPU has a PCIe switch of
/// its own, and the link that can lose lanes is on the host's side of that.
std::filesystem::path card_edge(const SystemFiles& files, const std::string& address);

/// A row of the inventory's `pci_devices`. Nothing if the device is gone, and for the bridges and
/// the chipset, of which a server has hundreds.
std::optional<Fields> pci_device(const SystemFiles& files, const std::string& address);
std::vector<Fields> pci_devices(const SystemFiles& files);

/// Adds to a GPU's identity what its slot and the bridges above it allow, and lowers its
/// `pcie_max_width` and `pcie_max_generation` to those of the slot.
void add_slot_facts(const SystemFiles& files, Fields& gpu);

/// The width of a link in one of a device's files. Nothing for the 0 or 255 of a virtual device.
std::optional<double> lanes_in(const SystemFiles& files, const std::filesystem::path& file);

/// Whether the device with that folder has left the bus, or no longer answers on it.
bool has_fallen_off(const SystemFiles& files, const std::filesystem::path& folder);

}  // namespace hotsoak
