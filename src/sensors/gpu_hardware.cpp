#include "sensors/gpu_hardware.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "model/facts.hpp"
#include "platform/environment.hpp"
#include "platform/machine.hpp"
#include "sensors/device_files.hpp"
#include "sensors/pci.hpp"

namespace hotsoak {
namespace {

/// AMD's desktop cards and its integrated graphics come under both classes of display.
bool is_discrete_amd(const SystemFiles& files, const std::string& address,
                     const std::string& pci_class) {
  if (pci_class.starts_with("0x12")) return true;
  // Firmware sets aside up to 2 GiB for integrated graphics, unless they are meant to compute.
  if (const auto memory = files.number(pci_folder(address) / "mem_info_vram_total"))
    return *memory > gibibytes(3).real();
  return card_edge(files, address) != pci_folder(address) || !pci_class.starts_with("0x0300");
}

std::optional<PciGpu> gpu_at(const SystemFiles& files, const std::string& address) {
  using enum PciGpu::Kind;
  const std::string vendor = files.text(pci_folder(address) / "vendor").value_or("");
  const std::string pci_class = files.text(pci_folder(address) / "class").value_or("");
  const bool is_accelerator = vendor == "0x1002" && pci_class.starts_with("0x12");
  // A host's virtual functions are its guests' to test.
  if ((!pci_class.starts_with("0x03") && !is_accelerator) ||
      files.exists(pci_folder(address) / "physfn"))
    return std::nullopt;
  PciGpu gpu{.address = address,
             .driver = pci_driver(files, address),
             .is_compute_card = is_accelerator || pci_class.starts_with("0x0302")};
  if (vendor == "0x10de") gpu.kind = nvidia;
  if (vendor == "0x1002" && is_discrete_amd(files, address, pci_class)) gpu.kind = amd_accelerator;
  // Intel's integrated graphics are on bus 0.
  if (vendor == "0x8086" && address.find(":00:") == std::string::npos) gpu.kind = other_maker;
  if (is_pass_through(gpu.driver.value_or(""))) gpu.kind = passed_through;
  return gpu;
}

std::vector<PciGpu> gpus_on_bus(const SystemFiles& files) {
  std::vector<PciGpu> gpus;
  std::map<std::string, int> alike;
  for (const std::string& address : pci_addresses(files)) {
    auto gpu = gpu_at(files, address);
    if (!gpu) continue;
    ++alike[pci_id(files, gpu->address)];
    gpus.push_back(std::move(*gpu));
  }
  const bool some_compute = std::ranges::any_of(gpus, [](const PciGpu& gpu) {
    return gpu.kind != PciGpu::Kind::display && gpu.has_compute_driver();
  });
  for (PciGpu& gpu : gpus) {
    gpu.is_compute_card |= alike[pci_id(files, gpu.address)] > 1;
    if (some_compute && !gpu.is_compute_card && !gpu.has_compute_driver() &&
        gpu.kind != PciGpu::Kind::passed_through)
      gpu.kind = PciGpu::Kind::display;
  }
  return gpus;
}

}  // namespace

std::optional<DeviceKind> PciGpu::maker() const {
  if (kind == Kind::nvidia) return DeviceKind::cuda;
  return kind == Kind::amd_accelerator ? std::optional(DeviceKind::rocm) : std::nullopt;
}

bool PciGpu::has_compute_driver() const {
  return std::ranges::count(gpu_vendors(), driver.value_or(""), &VendorTraits::kernel_driver) > 0;
}

bool PciGpu::lacks_driver() const {
  // NVIDIA's files under /dev tell more, so there a driver that cannot be read is no evidence.
  return kind == Kind::nvidia ? driver == "" : driver.value_or("").empty();
}

std::size_t GpuHardware::count(DeviceKind maker) const {
  return static_cast<std::size_t>(std::ranges::count(on_bus, std::optional(maker), &PciGpu::maker));
}

std::size_t GpuHardware::count_testable() const {
  return static_cast<std::size_t>(
      std::ranges::count_if(on_bus, [](const PciGpu& gpu) { return gpu.maker().has_value(); }));
}

DeviceKind GpuHardware::kind() const {
  if (has_metal) return DeviceKind::mps;
  const bool has_amd = has_kfd || count(DeviceKind::rocm) > 0;
  return !has_nvidia() && has_amd ? DeviceKind::rocm : usual_gpu;
}

std::size_t GpuHardware::count(PciGpu::Kind kind) const {
  return static_cast<std::size_t>(std::ranges::count(on_bus, kind, &PciGpu::kind));
}

std::vector<std::string> GpuHardware::gpus_but(std::span<const DeviceInfo> listed) const {
  std::vector<std::string> addresses;
  for (const PciGpu& card : on_bus) {
    const auto is_it = [&](const DeviceInfo& gpu) { return gpu.id().pci_address == card.address; };
    if (card.maker() == kind() && std::ranges::none_of(listed, is_it))
      addresses.push_back(card.address);
  }
  return addresses;
}

bool is_in_container(const SystemFiles& files) {
  return files.exists("/.dockerenv") || files.exists("/run/.containerenv") ||
         files.exists("/.singularity.d") || files.exists("/var/run/secrets/kubernetes.io") ||
         files.exists("/dev/termination-log") || files.exists("/run/systemd/container");
}

GpuHardware find_gpu_hardware(const SystemFiles& files) {
  GpuHardware hardware{
      .on_bus = gpus_on_bus(files),
      .has_device_files = files.exists("/dev/nvidiactl") || files.exists("/dev/nvgpu"),
      .under_wsl = files.exists("/dev/dxg"),
      .kernel_module_loaded =
          files.exists("/proc/driver/nvidia/version") || files.exists("/sys/module/nvidia"),
      .in_container = is_in_container(files)};
  hardware.has_metal = apple_chip().has_value();
  hardware.has_kfd = files.exists("/dev/kfd");
  hardware.may_use_kfd = may_use(files, "/dev/kfd");
  for (const auto& node : files.list("/dev/dri", "renderD")) {
    if (hardware.render_nodes != FileAccess::works)
      hardware.render_nodes = may_use(files, node) ? FileAccess::works : FileAccess::denied;
  }
  for (const std::string& name : traits_of(hardware.kind()).hiding_variables()) {
    if (const auto value = environment_variable(name.c_str()))
      hardware.visibility.emplace_back(name, *value);
  }
  return hardware;
}

GpuHardware find_started_gpu_hardware(const SystemFiles& files) {
  GpuHardware hardware = find_gpu_hardware(files);
  hardware.has_device_files |= hardware.under_wsl && files.exists("/usr/lib/wsl/lib/libcuda.so.1");
  return hardware;
}

std::string describe_visibility(const GpuHardware& hardware) {
  std::vector<std::string> settings;
  settings.reserve(hardware.visibility.size());
  for (const auto& [name, value] : hardware.visibility)
    settings.push_back(fmt::format("{} is '{}'", name, value));
  return fmt::format("{}", fmt::join(settings, " and "));
}

std::optional<int> numa_node_of(const SystemFiles& files, const std::string& pci_address) {
  const double node = files.number(pci_folder(pci_address) / "numa_node").value_or(-1);
  return node < 0 ? std::nullopt : std::optional(static_cast<int>(node));
}

std::ptrdiff_t shared_bridges(const SystemFiles& files, const std::string& one,
                              const std::string& other) {
  const auto first = files.resolve(pci_folder(one));
  const auto second = files.resolve(pci_folder(other));
  return std::count_if(first.begin(), std::ranges::mismatch(first, second).in1,
                       [](const std::filesystem::path& part) {
                         return std::ranges::count(part.native(), ':') == 2;
                       });
}

std::string pcie_route(const SystemFiles& files, const std::string& from, const std::string& to) {
  const auto first = files.resolve(pci_folder(from));
  const auto second = files.resolve(pci_folder(to));
  const auto [first_rest, second_rest] = std::ranges::mismatch(first, second);
  // Behind a single switch, each path has only two more parts: a port and the device.
  if (shared_bridges(files, from, to) >= bridges_of_a_switch) {
    const bool one_switch = std::distance(first_rest, first.end()) <= 2 &&
                            std::distance(second_rest, second.end()) <= 2;
    return one_switch ? "PCIe through one switch" : "PCIe through several switches";
  }
  const auto node = numa_node_of(files, from);
  const auto other = numa_node_of(files, to);
  if (!node || !other) return "";
  if (node == other) return "PCIe through the CPU";
  return "PCIe between NUMA nodes " + std::to_string(std::min(*node, *other)) + " and " +
         std::to_string(std::max(*node, *other));
}

CpuList cpus_near(const SystemFiles& files, const std::string& pci_address,
                  const CpuList& granted) {
  const std::string listed = files.text(pci_folder(pci_address) / "local_cpulist").value_or("");
  CpuList near;
  if (!listed.empty())
    std::ranges::set_intersection(parse_cpu_list(listed), granted, std::back_inserter(near));
  return near.empty() ? granted : near;
}

}  // namespace hotsoak
