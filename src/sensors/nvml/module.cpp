#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "device/plugin.hpp"
#include "sensors/facts.hpp"
#include "sensors/nvml/gpu_sensor.hpp"
#include "sensors/nvml/library.hpp"
#include "sensors/nvml/listing.hpp"

namespace hotsoak::nvml {
namespace {

void put_limits(Fields& facts, nvmlDevice_t gpu) {
  constexpr std::array<std::pair<const char*, nvmlTemperatureThresholds_t>, 4> thresholds{
      {{"target_temperature_c", NVML_TEMPERATURE_THRESHOLD_ACOUSTIC_CURR},
       {"slowdown_temperature_c", NVML_TEMPERATURE_THRESHOLD_SLOWDOWN},
       {"max_operating_temperature_c", NVML_TEMPERATURE_THRESHOLD_GPU_MAX},
       {"max_memory_temperature_c", NVML_TEMPERATURE_THRESHOLD_MEM_MAX}}};
  for (const auto& [key, kind] : thresholds) {
    // From Ada on, NVIDIA also states these as margins near zero, which must not be taken for
    // limits.
    const auto celsius = ask<unsigned>(NVML(nvmlDeviceGetTemperatureThreshold), gpu, kind);
    if (celsius >= 70U && celsius <= 130U) put_count(facts, key, celsius);
  }
  if (const auto limit = ask<unsigned>(NVML(nvmlDeviceGetEnforcedPowerLimit), gpu))
    facts.set("power_limit_w", *limit / 1000.0);
  if (const auto limit = ask<unsigned>(NVML(nvmlDeviceGetPowerManagementDefaultLimit), gpu))
    facts.set("default_power_limit_w", *limit / 1000.0);
  if (const auto limit = read_field(gpu, NVML_FI_DEV_POWER_CURRENT_LIMIT, NVML_POWER_SCOPE_MODULE);
      limit > 0.0)
    facts.set("module_power_limit_w", limit.value_or(0) / 1000);
  put_count(facts, "max_clock_mhz",
            ask<unsigned>(NVML(nvmlDeviceGetMaxClockInfo), gpu, NVML_CLOCK_SM));
}

/// `switch`, a PCI address, or `?`.
std::string far_end_of(nvmlDevice_t gpu, unsigned link) {
  if (ask<nvmlIntNvLinkDeviceType_t>(NVML(nvmlDeviceGetNvLinkRemoteDeviceType), gpu, link) ==
      NVML_NVLINK_DEVICE_TYPE_SWITCH)
    return "switch";
  const auto pci = ask<nvmlPciInfo_t>(NVML(nvmlDeviceGetNvLinkRemotePciInfo_v2), gpu, link);
  return pci ? address_of(*pci) : "?";
}

bool is_mig_on_anywhere() {
  const unsigned count = ask<unsigned>(NVML(nvmlDeviceGetCount_v2)).value_or(0);
  for (unsigned index = 0; index < count; ++index) {
    const auto gpu = ask<nvmlDevice_t>(NVML(nvmlDeviceGetHandleByIndex_v2), index);
    if (gpu && has_mig_on(*gpu)) return true;
  }
  return false;
}

void put_links(Fields& facts, nvmlDevice_t gpu) {
  put_count(facts, "pcie_width", ask<unsigned>(NVML(nvmlDeviceGetCurrPcieLinkWidth), gpu));
  put_count(facts, "pcie_max_width", ask<unsigned>(NVML(nvmlDeviceGetMaxPcieLinkWidth), gpu));
  put_count(facts, "pcie_max_generation",
            ask<unsigned>(NVML(nvmlDeviceGetMaxPcieLinkGeneration), gpu));
  if (const LinkStates links = nvlink_states(gpu); !links.up.empty() || !links.down.empty()) {
    facts.set("nvlinks", static_cast<std::int64_t>(links.up.size() + links.down.size()));
    facts.set("nvlinks_active", static_cast<std::int64_t>(links.up.size()));
    std::vector<std::string> ends;
    for (const unsigned link : links.up) ends.push_back(far_end_of(gpu, link));
    facts.set("nvlink_ends", fmt::format("{}", fmt::join(ends, ",")));
    // Without a switch, MIG on one GPU takes its links from the others.
    if (!links.down.empty() && is_mig_on_anywhere()) facts.set("mig_on_node", true);
  }
  if (const LinkStates links = c2c_states(gpu); !links.up.empty())
    facts.set("c2c_links", static_cast<std::int64_t>(links.up.size() + links.down.size()));
}

void put_memory_condition(Fields& facts, nvmlDevice_t gpu) {
  nvmlEnableState_t ecc{};
  nvmlEnableState_t after_reboot{};
  if (NVML(nvmlDeviceGetEccMode)(gpu, &ecc, &after_reboot) == NVML_SUCCESS)
    facts.set("ecc", ecc == NVML_FEATURE_ENABLED);
  if (const auto rows = remapped_rows(gpu)) {
    put_count(facts, "rows_remapped_uncorrected", rows->uncorrected);
    facts.set("row_remap_pending", rows->pending != 0);
    facts.set("row_remap_failed", rows->failed != 0);
  }
  if (const auto count = ecc_errors(gpu, NVML_MEMORY_ERROR_TYPE_UNCORRECTED))
    facts.set("ecc_uncorrected", static_cast<std::int64_t>(std::min(*count, 0x1p53)));
  if (NVML(nvmlDeviceValidateInforom)(gpu) == NVML_ERROR_CORRUPTED_INFOROM)
    facts.set("inforom_corrupt", true);
  // Older headers lack this call, whose structure has one member.
  const auto unrepairable = ask<unsigned>(
      function<nvmlReturn_t(nvmlDevice_t, unsigned*)>("nvmlDeviceGetUnrepairableMemoryFlag_v1"),
      gpu);
  if (unrepairable > 0U) facts.set("memory_unrepairable", true);
  // Before Ampere, pages are retired instead of rows.
  if (const double pages = read_field(gpu, NVML_FI_DEV_RETIRED_SBE).value_or(0) +
                           read_field(gpu, NVML_FI_DEV_RETIRED_DBE).value_or(0);
      pages > 0)
    facts.set("retired_pages", static_cast<std::int64_t>(pages));
  if (read_field(gpu, NVML_FI_DEV_RETIRED_PENDING_DBE) > 0.0)
    facts.set("page_retirement_pending", true);
#ifdef nvmlEccSramErrorStatus_v1
  // Only root can read this.
  nvmlEccSramErrorStatus_t sram{};
  sram.version = nvmlEccSramErrorStatus_v1;
  if (NVML(nvmlDeviceGetSramEccErrorStatus)(gpu, &sram) == NVML_SUCCESS)
    facts.set("sram_threshold_exceeded", sram.bThresholdExceeded != 0);
#endif
}

void put_fabric(Fields& facts, nvmlDevice_t gpu) {
  const auto fabric = fabric_of(gpu);
  if (!fabric) return;
  facts.set("fabric", fabric->state);
  if (!fabric->clique.empty()) facts.set("fabric_clique", fabric->clique);
  if (!fabric->problems.empty())
    facts.set("fabric_problem", fmt::format("{}", fmt::join(fabric->problems, ", ")));
}

/// Records whether the device is a whole GPU or a part of one, and whether processes can share it.
void put_share(Fields& facts, Handles handles) {
  if (ask<nvmlGpuVirtualizationMode_t>(NVML(nvmlDeviceGetVirtualizationMode), handles.gpu) ==
      NVML_GPU_VIRTUALIZATION_MODE_VGPU)
    facts.set("vgpu", true);
  if (ask<nvmlComputeMode_t>(NVML(nvmlDeviceGetComputeMode), handles.gpu) ==
      NVML_COMPUTEMODE_EXCLUSIVE_PROCESS)
    facts.set("one_process", true);
  const auto secrecy = ask<nvmlConfComputeSystemState_t>(NVML(nvmlSystemGetConfComputeState));
  if (secrecy && secrecy->ccFeature != 0) facts.set("confidential", true);
  put_count(facts, "mig_instance", instance_of(handles));
  if (handles.own == handles.gpu) return;
  if (const auto instance =
          ask<nvmlDeviceAttributes_t>(NVML(nvmlDeviceGetAttributes_v2), handles.own))
    put_count(facts, "mig_slices", instance->computeInstanceSliceCount);
}

/// What a vendor asks for when a GPU is returned.
void put_provenance(Fields& facts, nvmlDevice_t gpu) {
  put_text(facts, "part_number", ask_text(NVML(nvmlDeviceGetBoardPartNumber), gpu));
  put_text(facts, "inforom", ask_text(NVML(nvmlDeviceGetInforomImageVersion), gpu));
  if (std::array<char, NVML_GSP_FIRMWARE_VERSION_BUF_SIZE + 1> version{};
      NVML(nvmlDeviceGetGspFirmwareVersion)(gpu, version.data()) == NVML_SUCCESS)
    put_text(facts, "gsp_firmware", version.data());
  for (const auto& [key, kind] :
       {std::pair{"lifetime.ecc_corrected", NVML_MEMORY_ERROR_TYPE_CORRECTED},
        {"lifetime.ecc_uncorrected", NVML_MEMORY_ERROR_TYPE_UNCORRECTED}})
    put_count(facts, key, ecc_errors(gpu, kind, NVML_AGGREGATE_ECC));
  if (const auto rows = remapped_rows(gpu)) {
    put_count(facts, "lifetime.rows_remapped_corrected", rows->corrected);
    put_count(facts, "lifetime.rows_remapped_uncorrected", rows->uncorrected);
  }
}

Fields describe(const DeviceInfo& device) {
  const Handles handles = handles_of(device);
  if (handles.lost) return {{"lost", true}};
  Fields facts;
  if (handles.own != handles.gpu)
    facts.set("uuid", "MIG-" + device.identity.text("uuid").substr(4));
  if (handles.mig) facts.set("mig", true);
  put_text(facts, "driver", ask_text(NVML(nvmlSystemGetDriverVersion)));
  put_text(facts, "serial", ask_text(NVML(nvmlDeviceGetSerial), handles.gpu));
  put_text(facts, "vbios", ask_text(NVML(nvmlDeviceGetVbiosVersion), handles.gpu));
  if (const auto pci = ask<nvmlPciInfo_t>(NVML(nvmlDeviceGetPciInfo_v3), handles.gpu)) {
    facts.set("pci_id", fmt::format("{:04x}", pci->pciDeviceId >> 16U));
  }
  if (const auto memory = ask<nvmlMemory_t>(NVML(nvmlDeviceGetMemoryInfo), handles.own)) {
    facts.set("free_memory_bytes", static_cast<std::int64_t>(memory->free));
  }
  put_count(facts, "gpus_on_node", ask<unsigned>(NVML(nvmlDeviceGetCount_v2)));
  // With an empty buffer, the call returns the number of processes. None is ours: we have no
  // context yet.
  unsigned processes = 0;
  const nvmlReturn_t status = NVML(nvmlDeviceGetComputeRunningProcesses_v3)(
      handles.own, &processes, static_cast<nvmlProcessInfo_t*>(nullptr));
  if (status == NVML_ERROR_INSUFFICIENT_SIZE) put_count(facts, "other_processes", processes);
  put_provenance(facts, handles.gpu);
  put_limits(facts, handles.gpu);
  put_links(facts, handles.gpu);
  put_memory_condition(facts, handles.gpu);
  if (const auto needed = needs_reset(handles.gpu)) facts.set("reset_required", *needed);
  put_fabric(facts, handles.gpu);
  put_share(facts, handles);
  return facts;
}

std::vector<int> find_lost() {
  std::vector<int> lost;
  const unsigned count = ask<unsigned>(NVML(nvmlDeviceGetCount_v2)).value_or(0);
  for (unsigned index = 0; index < count; ++index) {
    nvmlDevice_t gpu = nullptr;
    const nvmlReturn_t status = NVML(nvmlDeviceGetHandleByIndex_v2)(index, &gpu);
    // Many drivers say only "unknown error" of a GPU that has fallen off the bus.
    if (status == NVML_ERROR_GPU_IS_LOST || status == NVML_ERROR_UNKNOWN)
      lost.push_back(static_cast<int>(index));
  }
  return lost;
}

constexpr SensorModule module{
    .describe = describe, .list = list_gpus, .find_lost = find_lost, .open = open_sensor};

}  // namespace
}  // namespace hotsoak::nvml

HOTSOAK_PLUGIN(hotsoak::nvml::module)
