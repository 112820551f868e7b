#include "plan/gpus.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "platform/environment.hpp"
#include "sensors/gpu_diagnosis.hpp"
#include "sensors/survey.hpp"

namespace hotsoak {
namespace {

std::size_t visible_entries(const std::optional<std::string>& list) {
  const std::vector<std::string> entries = split(list.value_or(""), ',');
  const auto names_a_gpu = [](const std::string& entry) {
    return entry.starts_with("GPU-") || entry.starts_with("MIG-") ||
           entry.find_first_of("0123456789") == 0;
  };
  return static_cast<std::size_t>(std::ranges::count_if(entries, names_a_gpu));
}

/// A lost GPU has no identity left. It is ours if all GPUs are, or if fewer came than were granted.
void add_lost(GpuInventory& inventory, std::span<const int> lost) {
  const GpuHardware& hardware = inventory.hardware;
  const auto known_to_cuda =
      static_cast<std::size_t>(std::ranges::count_if(inventory.granted, [](const DeviceInfo& gpu) {
        return gpu.fault && gpu.fault->outcome == Outcome::unhealthy;
      }));
  for (const int number : lost.subspan(std::min(known_to_cuda, lost.size()))) {
    const std::string reason =
        fmt::format("GPU {} of 'nvidia-smi' is lost: it has fallen off the bus", number);
    if (!hardware.visible_devices ||
        inventory.granted.size() < visible_entries(hardware.visible_devices)) {
      inventory.granted.push_back(inventory.broken_gpu(
          fmt::format("lost:{}", number), {.reason = reason, .cause = Fault::Cause::lost}));
    } else {
      inventory.ignored.push_back(reason + ", outside this job");
    }
  }
}

/// A GPU that was granted and never appeared may be dead, or the variable may be stale.
void add_missing(GpuInventory& inventory, const char* variable, std::string_view runtime,
                 std::string_view tool) {
  const std::size_t found = inventory.granted.size();
  const std::size_t named = visible_entries(environment_variable(variable));
  if (found == 0 || found >= named || inventory.report.state != DriverState::working) return;
  inventory.granted.push_back(inventory.broken_gpu(
      "missing", {.outcome = Outcome::not_run,
                  .reason = fmt::format(
                      "{} names {} GPUs and {} has {}; correct it, or look for the rest with '{}'",
                      variable, named, runtime, found, tool)}));
}

void add_absent_amd_gpus(GpuInventory& inventory) {
  // Each of the first two chooses among those that the last leaves.
  for (const char* variable :
       {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"}) {
    if (!environment_variable(variable)) continue;
    add_missing(inventory, variable, "ROCm", "rocminfo");
    return;
  }
  if (inventory.granted.empty() || inventory.hardware.in_container) return;
  for (const PciGpu& gpu : inventory.hardware.on_bus) {
    if (gpu.kind != PciGpu::Kind::amd_accelerator || !gpu.driver.empty()) continue;
    DeviceInfo& dead = inventory.granted.emplace_back(inventory.broken_gpu(
        "lost:" + gpu.address,
        {.reason = "the amdgpu driver started its siblings and not this GPU; see 'dmesg'",
         .cause = Fault::Cause::not_started}));
    dead.identity.set("pci_address", gpu.address);
  }
}

void list_the_rest(GpuInventory& inventory) {
  const auto list = [&](PciGpu::Kind kind, std::string_view what) {
    std::vector<std::string> addresses;
    for (const PciGpu& gpu : inventory.hardware.on_bus) {
      const auto is_it = [&](const DeviceInfo& other) {
        return other.identity.text_or_empty("pci_address") == gpu.address;
      };
      if (gpu.kind == kind && std::ranges::none_of(inventory.granted, is_it))
        addresses.push_back(gpu.address);
    }
    if (!addresses.empty())
      inventory.ignored.push_back(fmt::format("{}: {}", what, fmt::join(addresses, ", ")));
  };
  list(PciGpu::Kind::nvidia, "GPUs on the bus that CUDA does not offer this process");
  list(PciGpu::Kind::amd_accelerator,
       inventory.hardware.has_nvidia() ? "AMD GPUs, which one run cannot test beside NVIDIA's"
                                       : "GPUs on the bus that ROCm does not offer this process");
  list(PciGpu::Kind::display, "display adapters");
}

}  // namespace

DeviceKind GpuInventory::kind() const {
  return !hardware.has_nvidia() && hardware.has_kfd ? DeviceKind::rocm : DeviceKind::cuda;
}

DeviceInfo GpuInventory::broken_gpu(std::string name, Fault fault) const {
  return {
      .name = std::move(name), .backend = "cuda", .fault = std::move(fault), .stands_for = kind()};
}

GpuInventory take_gpu_inventory(Seconds timeout) {
  GpuInventory inventory{.hardware = find_gpu_hardware(SystemFiles())};
  GpuHardware& hardware = inventory.hardware;
  const auto survey_by = [&](const std::string& backend) {
    GpuSurvey survey = survey_gpus(backend, timeout);
    inventory.report = survey.report;
    inventory.granted = survey.report.gpus;
    if (survey.report.state == DriverState::hung)
      inventory.granted = {
          inventory.broken_gpu("gpu", {.outcome = Outcome::hung, .reason = survey.report.detail})};
    return survey;
  };
  if (hardware.has_nvidia() || hardware.under_wsl) {
    add_lost(inventory, survey_by("cuda").lost);
    add_missing(inventory, "CUDA_VISIBLE_DEVICES", "CUDA", "nvidia-smi");
    // The first call into a driver may have made the device files.
    hardware = find_gpu_hardware(SystemFiles());
    hardware.has_device_files |=
        hardware.under_wsl && SystemFiles().exists("/usr/lib/wsl/lib/libcuda.so.1");
  } else if (hardware.may_use_kfd || hardware.has_metal) {
    survey_by("torch");
    add_absent_amd_gpus(inventory);
  }
  list_the_rest(inventory);
  const auto is_unsupported = [](const DeviceInfo& gpu) {
    return gpu.fault && gpu.fault->outcome == Outcome::unsupported;
  };
  if (std::ranges::all_of(inventory.granted, is_unsupported))
    inventory.problem = diagnose_gpus(hardware, inventory.report);
  return inventory;
}

}  // namespace hotsoak
