#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/units.hpp"
#include "model/gpu_survey.hpp"
#include "model/plan.hpp"
#include "platform/system_files.hpp"

namespace hotsoak {

struct PciGpu {
  /// `other_maker` is a discrete GPU that no back end drives. `passed_through` is kept for a
  /// virtual machine.
  enum class Kind : std::uint8_t { nvidia, amd_accelerator, other_maker, passed_through, display };

  /// `0000:17:00.0`.
  std::string address;
  Kind kind = Kind::display;
  /// The kernel driver that holds it; empty if none does, and nothing if that cannot be read.
  std::optional<std::string> driver{};
  /// Whether it is surely there to compute: by its PCI class, or as one of several that are alike.
  bool is_compute_card = false;

  /// Nothing for one that hotsoak is not to test.
  [[nodiscard]] std::optional<DeviceKind> maker() const;
  [[nodiscard]] bool has_compute_driver() const;
  [[nodiscard]] bool lacks_driver() const;
};

/// What the file system shows of GPUs, with no call into any driver.
struct GpuHardware {
  std::vector<PciGpu> on_bus;
  bool has_device_files = false;
  /// WSL has a GPU of some maker behind /dev/dxg, and none on its bus.
  bool under_wsl = false;
  bool kernel_module_loaded = false;
  bool in_container = false;
  /// The variables that are set and can hide GPUs of `kind()`, with their values. The first one has
  /// the last word.
  std::vector<std::pair<std::string, std::string>> visibility{};
  /// /dev/kfd, through which ROCm reaches AMD GPUs, and whether this user may open it.
  bool has_kfd = false;
  bool may_use_kfd = false;
  /// Whether this user may open any of /dev/dri/renderD*. Unknown if there are none.
  FileAccess render_nodes = FileAccess::unknown;
  bool has_metal = false;

  [[nodiscard]] std::size_t count(PciGpu::Kind kind) const;
  [[nodiscard]] std::size_t count(DeviceKind maker) const;
  /// Those on the bus whose makers have a back end.
  [[nodiscard]] std::size_t count_testable() const;
  /// Whose GPUs a run tests on this node.
  [[nodiscard]] DeviceKind kind() const;
  /// Whether the runtime of that kind can have anything to say.
  [[nodiscard]] bool may_ask_runtime() const { return has_nvidia() || under_wsl || may_use_kfd; }
  /// Whether the torch back end can list them. A ROCm build of PyTorch brings its own runtime, so
  /// it works on a node that has no ROCm.
  [[nodiscard]] bool may_ask_torch() const { return has_metal || (may_use_kfd && !has_nvidia()); }
  /// The addresses of that kind's GPUs on the bus that are not among `listed`.
  [[nodiscard]] std::vector<std::string> gpus_but(std::span<const DeviceInfo> listed) const;
  [[nodiscard]] bool has_nvidia() const {
    return count(PciGpu::Kind::nvidia) > 0 ||
           (has_device_files && count(PciGpu::Kind::passed_through) == 0);
  }
  /// Whether the node has a GPU. If so, testing only its CPU must not count as a pass.
  [[nodiscard]] bool has_any() const {
    return has_nvidia() || count(PciGpu::Kind::amd_accelerator) > 0 ||
           count(PciGpu::Kind::other_maker) > 0 || has_metal;
  }
};

bool is_in_container(const SystemFiles& files);

GpuHardware find_gpu_hardware(const SystemFiles& files);

/// The same once the runtime has been asked, whose first call can make the files under /dev.
GpuHardware find_started_gpu_hardware(const SystemFiles& files);

/// `HIP_VISIBLE_DEVICES is '1' and ROCR_VISIBLE_DEVICES is '3'`.
std::string describe_visibility(const GpuHardware& hardware);

/// The NUMA node of a PCI device. Virtual machines often do not report it.
std::optional<int> numa_node_of(const SystemFiles& files, const std::string& pci_address);

/// How many bridges lie above both devices. Two behind one switch have at least its upper port and
/// a root port in common.
std::ptrdiff_t shared_bridges(const SystemFiles& files, const std::string& one,
                              const std::string& other);
inline constexpr std::ptrdiff_t bridges_of_a_switch = 2;

/// Describes the PCIe route between two devices, for people. Empty if it is not known.
std::string pcie_route(const SystemFiles& files, const std::string& from, const std::string& to);

/// The `granted` CPUs that are near the PCI device. All of them if none is near, or if that is
/// unknown.
CpuList cpus_near(const SystemFiles& files, const std::string& pci_address, const CpuList& granted);

}  // namespace hotsoak
