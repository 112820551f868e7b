#include "sensors/nvml/library.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "base/errors.hpp"

namespace hotsoak::nvml {
namespace {

Handles handles_by_address(const DeviceInfo& device) {
  const std::string address = device.identity.text_or_empty("pci_address");
  nvmlDevice_t gpu = nullptr;
  const nvmlReturn_t status = NVML(nvmlDeviceGetHandleByPciBusId_v2)(address.c_str(), &gpu);
  if (status == NVML_ERROR_GPU_IS_LOST) return {.lost = true};
  if (status != NVML_SUCCESS) throw Unavailable("NVML cannot reach the GPU at " + address);
  if (!has_mig_on(gpu)) return {.gpu = gpu, .own = gpu};
  const std::string uuid = "MIG-" + device.identity.text("uuid").substr(4);
  const unsigned most = ask<unsigned>(NVML(nvmlDeviceGetMaxMigDeviceCount), gpu).value_or(0);
  for (unsigned index = 0; index < most; ++index) {
    const auto own = ask<nvmlDevice_t>(NVML(nvmlDeviceGetMigDeviceHandleByIndex), gpu, index);
    if (own && ask_text(NVML(nvmlDeviceGetUUID), *own) == uuid)
      return {.gpu = gpu, .own = *own, .mig = true};
  }
  return {.gpu = gpu, .own = gpu, .mig = true};
}

}  // namespace

const Start& started() {
  static const Start once = [] {
    Start start{.library = SharedLibrary("libnvidia-ml.so.1")};
    const auto initialise = start.library.find<decltype(nvmlInit_v2)>("nvmlInit_v2");
    start.status = initialise == nullptr ? NVML_ERROR_LIBRARY_NOT_FOUND : initialise();
    if (initialise == nullptr) {
      start.problem = "the driver's libnvidia-ml.so.1 is missing";
    } else if (start.status != NVML_SUCCESS) {
      start.problem = fmt::format(
          "NVML does not start: {}",
          start.library.find<decltype(nvmlErrorString)>("nvmlErrorString")(start.status));
    }
    return start;
  }();
  return once;
}

const SharedLibrary& library() {
  const Start& start = started();
  if (start.status != NVML_SUCCESS) throw Unavailable(start.problem);
  return start.library;
}

std::string address_of(const nvmlPciInfo_t& pci) {
  return fmt::format("{:04x}:{:02x}:{:02x}.0", pci.domain, pci.bus, pci.device);
}

Handles handles_of(const DeviceInfo& device) {
  const std::string uuid = device.identity.text_or_empty("uuid");
  if (uuid.empty()) throw Unavailable("the GPU has no UUID");
  // CUDA gives the UUID without its prefix, so try both kinds of device.
  for (const std::string prefix : {"GPU-", "MIG-"}) {
    nvmlDevice_t own = nullptr;
    const nvmlReturn_t status =
        NVML(nvmlDeviceGetHandleByUUID)((prefix + uuid.substr(prefix.size())).c_str(), &own);
    if (status == NVML_ERROR_NOT_FOUND || status == NVML_ERROR_INVALID_ARGUMENT) continue;
    // A search by UUID visits other GPUs, and fails if one of them is lost, faulty or forbidden.
    if (status != NVML_SUCCESS) return handles_by_address(device);
    const auto parent =
        prefix == "MIG-"
            ? ask<nvmlDevice_t>(NVML(nvmlDeviceGetDeviceHandleFromMigDeviceHandle), own)
            : own;
    if (parent) return {.gpu = *parent, .own = own, .mig = *parent != own || has_mig_on(own)};
  }
  throw Unavailable("NVML knows no GPU with the UUID " + uuid);
}

std::optional<double> read_field(nvmlDevice_t gpu, unsigned id, unsigned scope) {
  nvmlFieldValue_t field{};
  field.fieldId = id;
  field.scopeId = scope;
  if (NVML(nvmlDeviceGetFieldValues)(gpu, 1, &field) != NVML_SUCCESS ||
      field.nvmlReturn != NVML_SUCCESS)
    return std::nullopt;
  switch (field.valueType) {
    case NVML_VALUE_TYPE_UNSIGNED_INT: return field.value.uiVal;
    case NVML_VALUE_TYPE_UNSIGNED_LONG: return static_cast<double>(field.value.ulVal);
    case NVML_VALUE_TYPE_UNSIGNED_LONG_LONG: return static_cast<double>(field.value.ullVal);
    default: return std::nullopt;
  }
}

std::optional<bool> needs_reset(nvmlDevice_t gpu) {
  if (nvmlPstates_t state{};
      NVML(nvmlDeviceGetPerformanceState)(gpu, &state) == NVML_ERROR_RESET_REQUIRED)
    return true;
  // Plain numbers, because older headers lack these names.
  constexpr unsigned recovery_action = 230;
  // Reset, reboot, drain peer traffic, and drain and reset.
  constexpr std::array<double, 4> grave{1, 2, 3, 4};
  const auto action = read_field(gpu, recovery_action);
  if (!action) return std::nullopt;
  return std::ranges::count(grave, *action) > 0;
}

std::optional<double> ecc_errors(nvmlDevice_t gpu, nvmlMemoryErrorType_t kind,
                                 nvmlEccCounterType_t since) {
  const auto count = ask<unsigned long long>(NVML(nvmlDeviceGetTotalEccErrors), gpu, kind, since);
  if (!count || *count == std::numeric_limits<unsigned long long>::max()) return std::nullopt;
  return static_cast<double>(*count);
}

bool has_mig_on(nvmlDevice_t gpu) {
  unsigned mode = 0;
  return ask<unsigned>(NVML(nvmlDeviceGetMigMode), gpu, &mode) && mode == NVML_DEVICE_MIG_ENABLE;
}

std::optional<unsigned> instance_of(Handles handles) {
  if (handles.own == handles.gpu) return std::nullopt;
  return ask<unsigned>(NVML(nvmlDeviceGetGpuInstanceId), handles.own);
}

std::optional<RemappedRows> remapped_rows(nvmlDevice_t gpu) {
  RemappedRows rows;
  const nvmlReturn_t status = NVML(nvmlDeviceGetRemappedRows)(
      gpu, &rows.corrected, &rows.uncorrected, &rows.pending, &rows.failed);
  return status == NVML_SUCCESS ? std::optional(rows) : std::nullopt;
}

LinkStates nvlink_states(nvmlDevice_t gpu) {
  LinkStates states;
  const double count = read_field(gpu, NVML_FI_DEV_NVLINK_LINK_COUNT).value_or(0);
  for (unsigned link = 0; link < NVML_NVLINK_MAX_LINKS; ++link) {
    const auto plain = ask<nvmlEnableState_t>(NVML(nvmlDeviceGetNvLinkState), gpu, link);
    // From Hopper on, NCCL uses this field. It has a third state, for a healthy link that is
    // asleep. Only 0 means inactive.
    const auto field =
        link < count ? read_field(gpu, NVML_FI_DEV_NVLINK_GET_STATE, link) : std::nullopt;
    if (plain == NVML_FEATURE_ENABLED || field > 0.0) {
      states.up.push_back(link);
    } else if (plain || field) {
      states.down.push_back(link);
    }
  }
  return states;
}

LinkStates c2c_states(nvmlDevice_t gpu) {
  LinkStates states;
  const double count = read_field(gpu, NVML_FI_DEV_C2C_LINK_COUNT).value_or(0);
  for (unsigned link = 0; link < std::min(count, 64.0); ++link) {
    if (const auto status = read_field(gpu, NVML_FI_DEV_C2C_LINK_GET_STATUS, link))
      (*status > 0 ? states.up : states.down).push_back(link);
  }
  return states;
}

}  // namespace hotsoak::nvml
