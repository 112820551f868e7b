#include "sensors/pci.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"
#include "model/facts.hpp"
#include "model/pcie.hpp"
#include "sensors/facts.hpp"

namespace hotsoak {
namespace {

std::string kind_in_inventory(const std::string& vendor, const std::string& pci_class) {
  if (vendor == "0x10de" && pci_class.starts_with("0x0680")) return "nvswitch";
  constexpr std::array<std::pair<const char*, const char*>, 6> kinds{{{"0x01", "storage"},
                                                                      {"0x0280", "wireless"},
                                                                      {"0x02", "network"},
                                                                      {"0x03", "gpu"},
                                                                      {"0x0c06", "network"},
                                                                      {"0x12", "accelerator"}}};
  for (const auto& [start, kind] : kinds) {
    if (pci_class.starts_with(start)) return kind;
  }
  return "";
}

/// The switches of the MI200 and MI300 carry the vendor id of AMD's CPUs.
bool is_on_amd_card(const SystemFiles& files, const std::filesystem::path& bridge) {
  const auto vendor = files.text(bridge / "vendor");
  const auto id = files.text(bridge / "device");
  return vendor == "0x1002" ||
         (vendor == "0x1022" && (id == "0x14c7" || id == "0x1500" || id == "0x1501"));
}

void put_link(Fields& row, const SystemFiles& files, const std::filesystem::path& folder) {
  // Reading a sleeping device's link wakes it, or gives the values of a link that is off.
  if (files.text(folder / "power/runtime_status") == "suspended") return;
  if (has_fallen_off(files, folder)) row.set("unreachable", true);
  for (const auto& [key, file] : {std::pair{"link_gt_s", "current_link_speed"},
                                  {"max_link_gt_s", "max_link_speed"},
                                  {"slot_gt_s", "../max_link_speed"}}) {
    if (const auto speed = files.number(folder / file)) row.set(key, *speed);
  }
  for (const auto& [key, file] : {std::pair{"link_width", "current_link_width"},
                                  {"max_link_width", "max_link_width"},
                                  {"slot_width", "../max_link_width"}})
    put_count(row, key, lanes_in(files, folder / file));
}

}  // namespace

std::optional<double> lanes_in(const SystemFiles& files, const std::filesystem::path& file) {
  const auto lanes = files.number(file);
  return lanes > 0.0 && lanes <= 32.0 ? lanes : std::nullopt;
}

bool has_fallen_off(const SystemFiles& files, const std::filesystem::path& folder) {
  if (!files.exists(folder)) return true;
  // It answers with all bits set, and so can a device that sleeps.
  constexpr double all_six_bits = 63;
  return files.text(folder / "power/runtime_status") != "suspended" &&
         files.number(folder / "current_link_width") == all_six_bits;
}

std::optional<std::string> pci_driver(const SystemFiles& files, const std::string& address) {
  const std::filesystem::path folder = pci_folder(address);
  if (files.exists(folder / "driver")) return files.resolve(folder / "driver").filename();
  if (!files.exists(folder / "uevent")) return std::nullopt;
  return files.field(folder / "uevent", "DRIVER").value_or("");
}

std::filesystem::path card_edge(const SystemFiles& files, const std::string& address) {
  std::filesystem::path edge = pci_folder(address);
  while (is_on_amd_card(files, edge / "..")) edge /= "..";
  return edge;
}

std::optional<Fields> pci_device(const SystemFiles& files, const std::string& address) {
  const std::filesystem::path folder = pci_folder(address);
  const std::string kind = kind_in_inventory(files.text(folder / "vendor").value_or(""),
                                             files.text(folder / "class").value_or(""));
  if (kind.empty()) return std::nullopt;
  Fields row{{"pci_address", address}, {"kind", kind}};
  put_text(row, "id", pci_id(files, address));
  put_text(row, "driver", pci_driver(files, address));
  put_count(row, "numa_node", files.number(folder / "numa_node"));
  if (files.exists(folder / "physfn")) {
    row.set("virtual_function", true);
  } else {
    put_link(row, files, folder);
  }
  // Devices that share the start of this are behind the same root or switch.
  const std::string path = files.resolve(folder).parent_path();
  if (const std::size_t root = path.find("/pci0"); root != std::string::npos)
    row.set("upstream", path.substr(root + 1));
  // Each end of a link counts the errors that it receives. A card's functions share the link.
  const auto at_both_ends = [&](const char* file, const char* key) {
    return files.numeric_field(folder / file, key).value_or(0) +
           (address.ends_with(".0") && !row.flag("virtual_function")
                ? files.numeric_field(folder / ".." / file, key).value_or(0)
                : 0);
  };
  put_errors(row, "corrected", at_both_ends("aer_dev_correctable", "TOTAL_ERR_COR"));
  put_errors(row, "fatal", at_both_ends("aer_dev_fatal", "TOTAL_ERR_FATAL"));
  return row;
}

std::vector<Fields> pci_devices(const SystemFiles& files) {
  std::vector<Fields> rows;
  for (const std::string& address : pci_addresses(files)) {
    if (auto row = pci_device(files, address)) rows.push_back(std::move(*row));
  }
  return rows;
}

void add_slot_facts(const SystemFiles& files, Fields& gpu) {
  const std::string address = gpu.text_or_empty("pci_address");
  if (address.empty()) return;
  const auto facts = facts_in<DeviceFacts>(gpu);
  std::optional<double> slowest;
  for (auto bridge = card_edge(files, address) / "..";; bridge /= "..") {
    const auto lanes = lanes_in(files, bridge / "max_link_width");
    const auto speed = files.number(bridge / "max_link_speed");
    // A hypervisor's made-up port can claim fewer lanes than the link has.
    if (!lanes || !speed || (!slowest && lanes < facts.pcie_width)) break;
    const double generation = pcie_generation_at(*speed);
    if (!slowest) {
      put_count(gpu, "pcie_slot_width", lanes);
      if (facts.pcie_max_width > lanes) put_count(gpu, "pcie_max_width", lanes);
      if (facts.pcie_max_generation > generation) put_count(gpu, "pcie_max_generation", generation);
    }
    const double rate = pcie_gb_per_second(generation, *lanes);
    slowest = std::min(slowest.value_or(rate), rate);
  }
  if (slowest) gpu.set("pcie_path_gb_s", *slowest);
}

}  // namespace hotsoak
