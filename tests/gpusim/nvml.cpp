// NVML for the simulated GPUs. Each reads differently, and they are listed in the reverse of CUDA's
// order, so that telemetry taken from the wrong one shows.

#include <fmt/format.h>
#include <nvml.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <optional>

#include "gpusim/node.hpp"

namespace gpusim {
namespace {

/// A card with no peer access has no NVLink either, unless it is on a board.
unsigned nvlinks_of(const Gpu& gpu) {
  return gpu.has("no-peer") && !gpu.has("board") && machine().name.empty() ? 0 : machine().nvlinks;
}

/// Those that the driver lists, in NVML's order.
std::vector<const Gpu*> listed_gpus() {
  std::vector<const Gpu*> listed;
  for (const Gpu& gpu : all_gpus()) {
    if (!gpu.is_unlisted()) listed.insert(listed.begin(), &gpu);
  }
  return listed;
}

constexpr unsigned own_instance = 2;

struct EventSet {
  nvmlDevice_t device = nullptr;
  bool delivered = false;
};

/// A handle is a GPU's address, plus one for its MIG instance.
nvmlDevice_t handle_of(const Gpu& gpu, bool instance = false) {
  return std::bit_cast<nvmlDevice_t>(std::bit_cast<std::uintptr_t>(&gpu) + (instance ? 1U : 0U));
}
bool is_instance(nvmlDevice_t device) { return std::bit_cast<std::uintptr_t>(device) % 2 == 1; }
const Gpu& gpu_of(nvmlDevice_t device) {
  return *std::bit_cast<const Gpu*>(std::bit_cast<std::uintptr_t>(device) / 2 * 2);
}

/// Whether a query that not every GPU has would be answered.
nvmlReturn_t status_of(nvmlDevice_t device) {
  const Gpu& gpu = gpu_of(device);
  if (gpu.has("nvml-block")) never_return();
  if (gpu.is_lost()) return NVML_ERROR_GPU_IS_LOST;
  if (is_revoked() || gpu.struck_by("nvml-fails")) return NVML_ERROR_UNKNOWN;
  if (is_instance(device)) return NVML_ERROR_INVALID_ARGUMENT;
  return gpu.has("nvml-unsupported") ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
}

/// A failed call leaves a zero behind, for a caller that ignores the status to report.
template <class Out, class Value>
nvmlReturn_t answer(nvmlDevice_t device, Out* out, Value value) {
  const nvmlReturn_t status = status_of(device);
  *out = status == NVML_SUCCESS ? static_cast<Out>(value) : Out{};
  return status;
}

nvmlReturn_t answer_text(const std::string& text, char* out, unsigned size,
                         nvmlReturn_t status = NVML_SUCCESS) {
  if (status != NVML_SUCCESS) return status;
  if (text.size() >= size) return NVML_ERROR_INSUFFICIENT_SIZE;
  std::memcpy(out, text.c_str(), text.size() + 1);
  return NVML_SUCCESS;
}

int watts_of(const Gpu& gpu) { return gpu.has("power-cap") ? 300 : 200 + gpu.index(); }

int temperature_of(const Gpu& gpu) {
  if (gpu.struck_by("hot")) return 97;
  if (gpu.has("stray-reading") && gpu.timings() % 2 == 1) return 511;
  if (gpu.has("sag") || gpu.has("warming")) return 50 + static_cast<int>(30 * gpu.warmth());
  if (!gpu.struck_by("warm")) return 50 + gpu.index();
  // An H100 SXM is meant to work below 87 C, and slows down at 89 C.
  return machine().name == "hgx-h100" ? 88 : 91;
}

bool is_down(const Gpu& gpu, unsigned link) {
  return gpu.has("nvlinks-off") || (gpu.has("nvlink-down") && link == 2);
}

/// The header gives the old call only two states, and does not say which a sleeping link has.
bool is_asleep(const Gpu& gpu) { return gpu.has("nvlinks-asleep") && gpu.timings() >= 3; }

/// Every counter has old errors, which are not this run's.
unsigned count_after(const Gpu& gpu, const char* fault, unsigned rise = 1) {
  return gpu.struck_by(fault) ? 1 + rise : 1;
}

unsigned crc_errors_of(const Gpu& gpu) {
  return count_after(gpu, "nvlink-errors") + count_after(gpu, "nvlink-storm", 5000);
}

std::optional<unsigned> nvlink5_field_of(const Gpu& gpu, unsigned id) {
  if (!gpu.has("nvlink5")) return std::nullopt;
  switch (id) {
    case NVML_FI_DEV_NVLINK_COUNT_RCV_ERRORS: return crc_errors_of(gpu);
    case NVML_FI_DEV_NVLINK_COUNT_SYMBOL_ERRORS: return count_after(gpu, "nvlink-symbols");
    // 3e-9, or 15e-255.
    case NVML_FI_DEV_NVLINK_COUNT_EFFECTIVE_BER:
      return gpu.has("nvlink-bit-errors") ? 0x309 : 0xfff;
    default: return count_after(gpu, "nvlink-recovery");
  }
}

std::optional<unsigned> c2c_field_of(const Gpu& gpu, unsigned id, unsigned link) {
  if (machine().c2c_links == 0) return std::nullopt;
  if (id == NVML_FI_DEV_C2C_LINK_COUNT) return machine().c2c_links;
  if (id == NVML_FI_DEV_C2C_LINK_GET_STATUS) return gpu.has("c2c-down") && link == 1 ? 0 : 1;
  return count_after(gpu, "c2c-storm", 5000);
}

/// Absent if this GPU lacks the field.
std::optional<unsigned> field_of(const Gpu& gpu, unsigned id, unsigned link) {
  switch (id) {
    case NVML_FI_DEV_POWER_INSTANT:
      // An H100's still shows it idle for a moment after a load begins.
      // Until the limit takes hold, it can also show 15% over its 700 W.
      if (machine().name == "hgx-h100" && gpu.timings() > 0 && gpu.warmth() < 0.1) return 803'000;
      return 1000 * (gpu.has("power-lags") && gpu.warmth() < 0.02 ? 70 : watts_of(gpu));
    case NVML_FI_DEV_MEMORY_TEMP: return 60 + gpu.index();
    case NVML_FI_DEV_RETIRED_PENDING_DBE: return gpu.has("retirement-pending") ? 1 : 0;
    case NVML_FI_DEV_RETIRED_SBE: return gpu.has("retired-pages") ? 60 : 2;
    case NVML_FI_DEV_RETIRED_DBE: return 3;
    case NVML_FI_DEV_POWER_CURRENT_LIMIT:
      require(link == NVML_POWER_SCOPE_MODULE, "only the module's limit is read as a field");
      if (machine().module_watts == 0) return std::nullopt;
      return 1000 * machine().module_watts;
    case NVML_FI_DEV_PCIE_COUNT_CORRECTABLE_ERRORS: return count_after(gpu, "pcie-errors", 900);
    case NVML_FI_DEV_PCIE_COUNT_FATAL_ERROR: return count_after(gpu, "pcie-fatal");
    case NVML_FI_DEV_C2C_LINK_COUNT:
    case NVML_FI_DEV_C2C_LINK_GET_STATUS:
    case NVML_FI_DEV_C2C_LINK_ERROR_INTR:
    case NVML_FI_DEV_C2C_LINK_ERROR_REPLAY:
    case NVML_FI_DEV_C2C_LINK_ERROR_REPLAY_B2B: return c2c_field_of(gpu, id, link);
    case NVML_FI_DEV_GET_GPU_RECOVERY_ACTION:
      if (gpu.has("drain-p2p")) return NVML_GPU_RECOVERY_ACTION_DRAIN_P2P;
      if (gpu.has("remap-pending")) return NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET;
      return gpu.has("reset-needed-before") || gpu.struck_by("needs-reset")
                 ? NVML_GPU_RECOVERY_ACTION_GPU_RESET
                 : NVML_GPU_RECOVERY_ACTION_NONE;
    case NVML_FI_DEV_NVLINK_LINK_COUNT: return nvlinks_of(gpu);
    case NVML_FI_DEV_NVLINK_GET_STATE:
      if (link >= nvlinks_of(gpu) || is_down(gpu, link)) return NVML_NVLINK_STATE_INACTIVE;
      return is_asleep(gpu) ? NVML_NVLINK_STATE_SLEEP : NVML_NVLINK_STATE_ACTIVE;
    case NVML_FI_DEV_NVLINK_COUNT_RCV_ERRORS:
    case NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS:
    case NVML_FI_DEV_NVLINK_COUNT_EFFECTIVE_BER:
    case NVML_FI_DEV_NVLINK_COUNT_SYMBOL_ERRORS: return nvlink5_field_of(gpu, id);
    case NVML_FI_DEV_NVLINK_ERROR_DL_REPLAY:
    case NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY:
    case NVML_FI_DEV_NVLINK_ERROR_DL_CRC: return std::nullopt;
    default: violation("this field is not simulated");
  }
}

}  // namespace
}  // namespace gpusim

using namespace gpusim;

nvmlReturn_t nvmlInit_v2() {
  start_driver();
  if (node_has("mismatch")) return NVML_ERROR_LIB_RM_VERSION_MISMATCH;
  if (node_has("dead-driver")) return NVML_ERROR_UNKNOWN;
  return node_has("no-nvml") || node_has("no-driver") ? NVML_ERROR_DRIVER_NOT_LOADED : NVML_SUCCESS;
}

const char* nvmlErrorString(nvmlReturn_t /*status*/) { return "Simulated error"; }

nvmlReturn_t nvmlSystemGetDriverVersion(char* version, unsigned size) {
  return answer_text("999.0", version, size);
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) {
  *count = static_cast<unsigned>(listed_gpus().size());
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  const Gpu& gpu = *listed_gpus().at(index);
  *device = handle_of(gpu);
  if (gpu.is_gone()) return NVML_ERROR_UNKNOWN;
  return gpu.is_lost() ? NVML_ERROR_GPU_IS_LOST : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char* address, nvmlDevice_t* device) {
  for (const Gpu& gpu : all_gpus()) {
    if (fmt::format("0000:{:02x}:00.0", gpu.pci_bus()) != address) continue;
    *device = handle_of(gpu);
    return gpu.is_lost() ? NVML_ERROR_GPU_IS_LOST : NVML_SUCCESS;
  }
  return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char* uuid, nvmlDevice_t* device) {
  if (std::ranges::any_of(all_gpus(), &Gpu::is_lost)) return NVML_ERROR_GPU_IS_LOST;
  if (std::ranges::any_of(all_gpus(), [](const Gpu& gpu) { return gpu.has("forbidden"); }))
    return NVML_ERROR_NO_PERMISSION;
  for (const Gpu& gpu : all_gpus()) {
    for (const bool instance : {false, gpu.has("mig")}) {
      if (gpu.uuid(instance) != uuid) continue;
      *device = handle_of(gpu, instance);
      return NVML_SUCCESS;
    }
  }
  return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetDeviceHandleFromMigDeviceHandle(nvmlDevice_t instance,
                                                          nvmlDevice_t* device) {
  *device = handle_of(gpu_of(instance));
  return is_instance(instance) ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned* current, unsigned* pending) {
  *pending = gpu_of(device).has("mig") ? NVML_DEVICE_MIG_ENABLE : NVML_DEVICE_MIG_DISABLE;
  *current = *pending;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned* count) {
  return answer(device, count, gpu_of(device).has("mig") ? 7 : 0);
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned index,
                                                 nvmlDevice_t* instance) {
  *instance = handle_of(gpu_of(device), true);
  return index == 2 ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* uuid, unsigned size) {
  return answer_text(gpu_of(device).uuid(is_instance(device)), uuid, size);
}

nvmlReturn_t nvmlDeviceGetGpuInstanceId(nvmlDevice_t device, unsigned* id) {
  *id = own_instance;
  return is_instance(device) ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlSystemGetConfComputeState(nvmlConfComputeSystemState_t* state) {
  *state = {};
  state->ccFeature =
      std::ranges::any_of(all_gpus(), [](const Gpu& gpu) { return gpu.has("confidential"); }) ? 1
                                                                                              : 0;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceValidateInforom(nvmlDevice_t device) {
  return gpu_of(device).has("inforom") ? NVML_ERROR_CORRUPTED_INFOROM : status_of(device);
}

/// From CUDA 13.1, so the header lacks it.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" nvmlReturn_t nvmlDeviceGetUnrepairableMemoryFlag_v1(nvmlDevice_t device,
                                                               unsigned* flag) {
  return answer(device, flag, gpu_of(device).has("unrepairable") ? 1 : 0);
}

nvmlReturn_t nvmlDeviceGetSerial(nvmlDevice_t device, char* serial, unsigned size) {
  return answer_text(gpu_of(device).serial(), serial, size, status_of(device));
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* name, unsigned size) {
  return answer_text(gpu_of(device).name(), name, size);
}

nvmlReturn_t nvmlDeviceGetBoardPartNumber(nvmlDevice_t device, char* number, unsigned size) {
  return answer_text("000-SIM-0001", number, size, status_of(device));
}

nvmlReturn_t nvmlDeviceGetInforomImageVersion(nvmlDevice_t device, char* version, unsigned size) {
  return answer_text("SIM.0000.00.01", version, size, status_of(device));
}

nvmlReturn_t nvmlDeviceGetGspFirmwareVersion(nvmlDevice_t device, char* version) {
  return answer_text("999.0", version, NVML_GSP_FIRMWARE_VERSION_BUF_SIZE, status_of(device));
}

nvmlReturn_t nvmlDeviceGetP2PStatus(nvmlDevice_t one, nvmlDevice_t other,
                                    nvmlGpuP2PCapsIndex_t /*kind*/, nvmlGpuP2PStatus_t* status) {
  return answer(
      one, status,
      can_reach(gpu_of(one), gpu_of(other)) ? NVML_P2P_STATUS_OK : NVML_P2P_STATUS_NOT_SUPPORTED);
}

nvmlReturn_t nvmlDeviceGetVbiosVersion(nvmlDevice_t device, char* version, unsigned size) {
  return answer_text("00.00.01", version, size, status_of(device));
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t* pci) {
  nvmlPciInfo_t info{};
  info.bus = gpu_of(device).pci_bus();
  info.pciDeviceId = ((gpu_of(device).has("known") ? 0xfff1 : machine().pci_id) << 16U) | 0x10deU;
  return answer(device, pci, info);
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t* memory) {
  // An instance answers this too.
  return answer(handle_of(gpu_of(device)), memory,
                nvmlMemory_t{.total = gpu_memory, .free = gpu_memory - 4096, .used = 4096});
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned* count,
                                                     nvmlProcessInfo_t* /*list*/) {
  require(*count == 0, "only the number of processes is simulated");
  *count = gpu_of(device).has("busy") ? 1 : 0;
  return *count > 0 ? NVML_ERROR_INSUFFICIENT_SIZE : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned* milliwatts) {
  // An average over a second that was half idle.
  return answer(device, milliwatts, 500 * watts_of(gpu_of(device)));
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device, unsigned* milliwatts) {
  return answer(device, milliwatts,
                (gpu_of(device).has("low-power") ? 600 : 1000) * machine().watts);
}

nvmlReturn_t nvmlDeviceGetPowerManagementDefaultLimit(nvmlDevice_t device, unsigned* milliwatts) {
  return answer(device, milliwatts, 1000 * machine().watts);
}

nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device,
                                                 unsigned long long* millijoules) {
  const std::chrono::duration<double, std::milli> uptime =
      std::chrono::steady_clock::now().time_since_epoch();
  return answer(device, millijoules, uptime.count() * watts_of(gpu_of(device)));
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t /*sensor*/,
                                      unsigned* celsius) {
  return answer(device, celsius, temperature_of(gpu_of(device)));
}

nvmlReturn_t nvmlDeviceGetTemperatureThreshold(nvmlDevice_t device,
                                               nvmlTemperatureThresholds_t kind,
                                               unsigned* celsius) {
  // As a real H100 SXM answers.
  if (machine().name == "hgx-h100") {
    constexpr std::array<unsigned, 4> shutdown_slowdown_memory_gpu{95, 89, 95, 87};
    if (kind > NVML_TEMPERATURE_THRESHOLD_GPU_MAX) return NVML_ERROR_NOT_SUPPORTED;
    return answer(device, celsius, shutdown_slowdown_memory_gpu.at(kind));
  }
  if (kind != NVML_TEMPERATURE_THRESHOLD_SLOWDOWN) return NVML_ERROR_NOT_SUPPORTED;
  return answer(device, celsius, gpu_of(device).has("low-limit") ? 89 : 100);
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int count, nvmlFieldValue_t* values) {
  require(count == 1, "one field at a time is simulated");
  const auto value = field_of(gpu_of(device), values->fieldId, values->scopeId);
  // The call succeeds, and each field has a status and a type of its own.
  if (values->fieldId >= NVML_FI_DEV_NVLINK_COUNT_XMIT_PACKETS &&
      values->fieldId <= NVML_FI_DEV_NVLINK_COUNT_SYMBOL_ERRORS) {
    values->valueType = NVML_VALUE_TYPE_UNSIGNED_LONG_LONG;
    values->nvmlReturn = answer(device, &values->value.ullVal, value.value_or(0));
  } else {
    values->valueType = NVML_VALUE_TYPE_UNSIGNED_INT;
    values->nvmlReturn = answer(device, &values->value.uiVal, value.value_or(0));
  }
  if (!value) values->nvmlReturn = NVML_ERROR_NOT_SUPPORTED;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t kind,
                                    unsigned* megahertz) {
  const unsigned core = gpu_of(device).has("clock-stuck") ? 210 : 1000;
  return answer(device, megahertz, kind == NVML_CLOCK_MEM ? 2000 : core);
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t /*kind*/,
                                       unsigned* megahertz) {
  return answer(device, megahertz, 1500);
}

nvmlReturn_t nvmlDeviceGetPerformanceState(nvmlDevice_t device, nvmlPstates_t* state) {
  return answer(device, state, NVML_PSTATE_0);
}

nvmlReturn_t nvmlDeviceGetFanSpeed(nvmlDevice_t device, unsigned* percent) {
  // A module has no fan of its own.
  if (machine().name == "hgx-h100") return NVML_ERROR_NOT_SUPPORTED;
  return answer(device, percent, 40);
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t* rates) {
  return answer(device, rates, nvmlUtilization_t{.gpu = 99, .memory = 50});
}

/// As a driver from before the call was renamed offers it.
nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device,
                                                       unsigned long long* reasons) {
  const Gpu& gpu = gpu_of(device);
  unsigned long long mask = gpu.has("power-cap") ? nvmlClocksEventReasonSwPowerCap : 0;
  if (gpu.struck_by("throttle"))
    mask |= nvmlClocksEventReasonSwPowerCap | nvmlClocksThrottleReasonHwThermalSlowdown;
  static std::atomic<int> looks = 0;
  if (gpu.struck_by("thermal-blip") && looks++ == 0) mask |= nvmlClocksEventReasonSwThermalSlowdown;
  return answer(device, reasons, mask);
}

nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t device, nvmlMemoryErrorType_t kind,
                                         nvmlEccCounterType_t /*since*/,
                                         unsigned long long* count) {
  const Gpu& gpu = gpu_of(device);
  if (kind == NVML_MEMORY_ERROR_TYPE_CORRECTED)
    return answer(device, count,
                  count_after(gpu, "ecc-corrected", 2) + count_after(gpu, "ecc-storm", 1'000'000));
  const bool is_cued = gpu.has("ecc-on-cue") && std::filesystem::exists("cue");
  return answer(device, count,
                is_cued || gpu.has("ecc-before") || gpu.struck_by("ecc") ||
                        (gpu.has("mig") && gpu.struck_by("tenant-xid"))
                    ? 2
                    : 0);
}

nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t device, unsigned* corrected,
                                       unsigned* uncorrected, unsigned* pending, unsigned* failed) {
  const Gpu& gpu = gpu_of(device);
  *corrected = 0;
  *failed = gpu.has("remap-failed") ? 1 : 0;
  *pending = gpu.struck_by("remap") || gpu.has("remap-pending") ? 1 : 0;
  return answer(device, uncorrected, *pending);
}

nvmlReturn_t nvmlDeviceGetSramEccErrorStatus(nvmlDevice_t device, nvmlEccSramErrorStatus_t* sram) {
  if (sram->version != nvmlEccSramErrorStatus_v1) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  return answer(device, &sram->bThresholdExceeded, gpu_of(device).has("sram-worn") ? 1 : 0);
}

nvmlReturn_t nvmlDeviceGetEccMode(nvmlDevice_t device, nvmlEnableState_t* current,
                                  nvmlEnableState_t* pending) {
  *pending = NVML_FEATURE_ENABLED;
  return answer(device, current,
                gpu_of(device).has("ecc-off") ? NVML_FEATURE_DISABLED : NVML_FEATURE_ENABLED);
}

nvmlReturn_t nvmlDeviceGetGpuFabricInfo(nvmlDevice_t device, nvmlGpuFabricInfo_t* fabric) {
  nvmlGpuFabricInfo_t info{};
  const bool is_hgx = !machine().name.empty() && machine().joined == Joined::by_switch;
  if (gpu_of(device).has("board") || is_hgx) info.state = NVML_GPU_FABRIC_STATE_COMPLETED;
  if (gpu_of(device).has("fabric")) {
    info.state = NVML_GPU_FABRIC_STATE_COMPLETED;
    info.clusterUuid[0] = 1;
    info.cliqueId = gpu_of(device).has("split-clique") ? static_cast<unsigned>(node_number()) : 0;
  }
  if (gpu_of(device).has("unregistered") || node_has("no-fabric"))
    info.state = NVML_GPU_FABRIC_STATE_IN_PROGRESS;
  return answer(device, fabric, info);
}

/// As a driver from before the structure's third version offers it.
nvmlReturn_t nvmlDeviceGetGpuFabricInfoV(nvmlDevice_t device, nvmlGpuFabricInfoV_t* fabric) {
  if (fabric->version != nvmlGpuFabricInfo_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  nvmlGpuFabricInfo_t first{};
  const nvmlReturn_t status = nvmlDeviceGetGpuFabricInfo(device, &first);
  std::ranges::copy(first.clusterUuid, std::begin(fabric->clusterUuid));
  fabric->status = first.status;
  fabric->cliqueId = first.cliqueId;
  fabric->state = first.state;
  // Two bits for each condition: 2 is false, and 1 true.
  fabric->healthMask = gpu_of(device).has("fabric-unhealthy") ? 0b10'01'10'10 : 0b10'10'10'10;
  if (gpu_of(device).struck_by("fabric-degrades")) fabric->healthMask = 0b10'10'10'01;
  return status;
}

nvmlReturn_t nvmlDeviceGetVirtualizationMode(nvmlDevice_t device,
                                             nvmlGpuVirtualizationMode_t* mode) {
  return answer(device, mode,
                gpu_of(device).has("vgpu") ? NVML_GPU_VIRTUALIZATION_MODE_VGPU
                                           : NVML_GPU_VIRTUALIZATION_MODE_NONE);
}

nvmlReturn_t nvmlDeviceGetComputeMode(nvmlDevice_t device, nvmlComputeMode_t* mode) {
  return answer(device, mode,
                gpu_of(device).has("one-process") ? NVML_COMPUTEMODE_EXCLUSIVE_PROCESS
                                                  : NVML_COMPUTEMODE_DEFAULT);
}

nvmlReturn_t nvmlDeviceGetAttributes_v2(nvmlDevice_t device, nvmlDeviceAttributes_t* attributes) {
  *attributes = {};
  attributes->gpuInstanceSliceCount = attributes->computeInstanceSliceCount = 2;
  return is_instance(device) ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetCurrPcieLinkGeneration(nvmlDevice_t device, unsigned* generation) {
  const Gpu& gpu = gpu_of(device);
  if (gpu.has("slow-pcie")) return answer(device, generation, 1);
  return answer(device, generation, gpu.has("gen3-slot") ? 3 : machine().pcie_generation);
}
nvmlReturn_t nvmlDeviceGetMaxPcieLinkGeneration(nvmlDevice_t device, unsigned* generation) {
  return answer(device, generation, machine().pcie_generation);
}
nvmlReturn_t nvmlDeviceGetMaxPcieLinkWidth(nvmlDevice_t device, unsigned* lanes) {
  return answer(device, lanes, machine().pcie_width);
}
nvmlReturn_t nvmlDeviceGetPcieReplayCounter(nvmlDevice_t device, unsigned* count) {
  return answer(device, count, count_after(gpu_of(device), "pcie-replays", 500));
}

nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t device, unsigned* lanes) {
  return answer(device, lanes,
                gpu_of(device).has("narrow-pcie") || gpu_of(device).has("x8-slot")
                    ? 8
                    : machine().pcie_width);
}

nvmlReturn_t nvmlDeviceGetNvLinkState(nvmlDevice_t device, unsigned link,
                                      nvmlEnableState_t* state) {
  if (nvlinks_of(gpu_of(device)) == 0) return NVML_ERROR_NOT_SUPPORTED;
  if (link >= nvlinks_of(gpu_of(device))) return NVML_ERROR_INVALID_ARGUMENT;
  const Gpu& gpu = gpu_of(device);
  const bool down = is_down(gpu, link) || is_asleep(gpu);
  return answer(device, state, down ? NVML_FEATURE_DISABLED : NVML_FEATURE_ENABLED);
}

nvmlReturn_t nvmlDeviceGetNvLinkRemoteDeviceType(nvmlDevice_t device, unsigned /*link*/,
                                                 nvmlIntNvLinkDeviceType_t* type) {
  return answer(device, type,
                gpu_of(device).has("bridged") || machine().joined == Joined::directly
                    ? NVML_NVLINK_DEVICE_TYPE_GPU
                    : NVML_NVLINK_DEVICE_TYPE_SWITCH);
}

/// A bridge joins GPUs 0 and 1, 2 and 3, and so on. Four superchips share their links out evenly.
nvmlReturn_t nvmlDeviceGetNvLinkRemotePciInfo_v2(nvmlDevice_t device, unsigned link,
                                                 nvmlPciInfo_t* pci) {
  nvmlPciInfo_t info{};
  info.bus =
      gpu_of(device).pci_bus() ^ (machine().joined == Joined::directly ? 1 + (link % 3) : 1U);
  return answer(device, pci, info);
}

nvmlReturn_t nvmlDeviceGetNvLinkErrorCounter(nvmlDevice_t device, unsigned /*link*/,
                                             nvmlNvLinkErrorCounter_t kind,
                                             unsigned long long* count) {
  if (gpu_of(device).has("nvlink5")) return NVML_ERROR_NOT_SUPPORTED;
  const Gpu& gpu = gpu_of(device);
  if (kind == NVML_NVLINK_ERROR_DL_REPLAY)
    return answer(device, count, count_after(gpu, "nvlink-replays"));
  if (kind == NVML_NVLINK_ERROR_DL_RECOVERY)
    return answer(device, count, count_after(gpu, "nvlink-recovery"));
  return answer(device, count, crc_errors_of(gpu));
}

nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t* set) {
  *set = reinterpret_cast<nvmlEventSet_t>(new EventSet);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetFree(nvmlEventSet_t set) {
  delete reinterpret_cast<EventSet*>(set);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t device, unsigned long long kinds,
                                      nvmlEventSet_t set) {
  require(kinds == nvmlEventTypeXidCriticalError, "only Xid events are simulated");
  return answer(device, &reinterpret_cast<EventSet*>(set)->device, device);
}

nvmlReturn_t nvmlEventSetWait_v2(nvmlEventSet_t handle, nvmlEventData_t* event,
                                 unsigned /*milliseconds*/) {
  EventSet& set = *reinterpret_cast<EventSet*>(handle);
  if (set.device == nullptr || set.delivered) return NVML_ERROR_TIMEOUT;
  const Gpu& gpu = gpu_of(set.device);
  set.delivered = gpu.struck_by("xid") || gpu.struck_by("app-xid") || gpu.struck_by("link-xid") ||
                  gpu.struck_by("tenant-xid");
  *event = {};
  event->device = set.device;
  event->eventType = nvmlEventTypeXidCriticalError;
  event->eventData = gpu.has("xid") ? 48 : 31;
  if (gpu.has("link-xid")) event->eventData = 155;
  event->gpuInstanceId = gpu.has("mig") ? own_instance : 0xffffffff;
  if (gpu.has("tenant-xid"))
    std::tie(event->eventData, event->gpuInstanceId) = std::pair(94U, own_instance + 1);
  return set.delivered ? NVML_SUCCESS : NVML_ERROR_TIMEOUT;
}
