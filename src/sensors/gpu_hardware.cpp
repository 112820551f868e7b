#include "sensors/gpu_hardware.hpp"

#include <unistd.h>

#include <algorithm>

#include "platform/environment.hpp"

namespace hotsoak {
namespace {

constexpr const char* pci_devices = "/sys/bus/pci/devices";

std::optional<PciGpu::Kind> kind_of(const std::string& vendor, const std::string& pci_class) {
  const bool is_graphics = pci_class.starts_with("0x03");
  // NVIDIA's workstation cards compute under the plain VGA class. AMD cards of that class are
  // desktop graphics.
  if (vendor == "0x10de" && is_graphics) return PciGpu::Kind::nvidia;
  if (vendor == "0x1002" &&
      (pci_class.starts_with("0x12") || (is_graphics && !pci_class.starts_with("0x0300")))) {
    return PciGpu::Kind::amd_accelerator;
  }
  return is_graphics ? std::optional(PciGpu::Kind::display) : std::nullopt;
}

}  // namespace

std::size_t GpuHardware::count(PciGpu::Kind kind) const {
  return static_cast<std::size_t>(std::ranges::count(on_bus, kind, &PciGpu::kind));
}

GpuHardware find_gpu_hardware(const SystemFiles& files) {
  GpuHardware hardware{
      .on_bus = {},
      .has_device_files = files.exists("/dev/nvidiactl") || files.exists("/dev/nvgpu"),
      .under_wsl = files.exists("/dev/dxg"),
      .kernel_module_loaded =
          files.exists("/proc/driver/nvidia/version") || files.exists("/sys/module/nvidia"),
      .in_container = files.exists("/.dockerenv") || files.exists("/run/.containerenv") ||
                      files.exists("/.singularity.d") ||
                      files.exists("/var/run/secrets/kubernetes.io"),
      .visible_devices = environment_variable("CUDA_VISIBLE_DEVICES")};
  hardware.has_kfd = files.exists("/dev/kfd");
  hardware.may_use_kfd = access(files.locate("/dev/kfd").c_str(), R_OK | W_OK) == 0;
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"}) {
    if (const auto value = environment_variable(name))
      hardware.amd_visibility = std::string(name) + " is '" + *value + "'";
  }
#ifdef __APPLE__
  hardware.has_metal = true;
#endif
  for (const auto& device : files.list(pci_devices)) {
    if (const auto kind = kind_of(files.text(device / "vendor").value_or(""),
                                  files.text(device / "class").value_or(""))) {
      hardware.on_bus.push_back({.address = device.filename(),
                                 .kind = *kind,
                                 .driver = files.field(device / "uevent", "DRIVER").value_or("")});
    }
  }
  return hardware;
}

std::optional<int> numa_node_of(const SystemFiles& files, const std::string& pci_address) {
  const double node =
      files.number(std::filesystem::path(pci_devices) / pci_address / "numa_node").value_or(-1);
  return node < 0 ? std::nullopt : std::optional(static_cast<int>(node));
}

std::string pcie_route(const SystemFiles& files, const std::string& from, const std::string& to) {
  const auto first = files.resolve(std::filesystem::path(pci_devices) / from);
  const auto second = files.resolve(std::filesystem::path(pci_devices) / to);
  const auto [first_rest, second_rest] = std::ranges::mismatch(first, second);
  const auto is_bridge = [](const std::filesystem::path& part) {
    return std::ranges::count(part.native(), ':') == 2;
  };
  // Behind a single switch, each path has only two more parts: a port and the device.
  if (std::count_if(first.begin(), first_rest, is_bridge) >= 2) {
    const bool one_switch = std::distance(first_rest, first.end()) <= 2 &&
                            std::distance(second_rest, second.end()) <= 2;
    return one_switch ? "PCIe through one switch" : "PCIe through several switches";
  }
  const auto node = numa_node_of(files, from);
  const auto other = numa_node_of(files, to);
  if (!node || !other) return "PCIe";
  if (node == other) return "PCIe through the CPU";
  return "PCIe between NUMA nodes " + std::to_string(std::min(*node, *other)) + " and " +
         std::to_string(std::max(*node, *other));
}

CpuList cpus_near(const SystemFiles& files, const std::string& pci_address,
                  const CpuList& granted) {
  const std::string listed =
      files.text(std::filesystem::path(pci_devices) / pci_address / "local_cpulist").value_or("");
  CpuList near;
  if (!listed.empty())
    std::ranges::set_intersection(parse_cpu_list(listed), granted, std::back_inserter(near));
  return near.empty() ? granted : near;
}

}  // namespace hotsoak
