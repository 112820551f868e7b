#include "backends/cuda/nvml/library.hpp"

#include <fmt/format.h>

#include "core/errors.hpp"

namespace hotsoak::nvml {
namespace {

Handles handles_by_address(const DeviceInfo& device) {
  const std::string address = device.identity.text_or_empty("pci_address");
  nvmlDevice_t gpu = nullptr;
  const nvmlReturn_t status = NVML(nvmlDeviceGetHandleByPciBusId_v2)(address.c_str(), &gpu);
  if (status == NVML_ERROR_GPU_IS_LOST) return {.lost = true};
  if (status != NVML_SUCCESS) throw Unavailable("NVML cannot reach the GPU at " + address);
  return {.gpu = gpu, .own = gpu};
}

}  // namespace

const SharedLibrary& library() {
  static const SharedLibrary loaded = [] {
    SharedLibrary nvml("libnvidia-ml.so.1");
    const auto initialise = nvml.find<decltype(nvmlInit_v2)>("nvmlInit_v2");
    if (initialise == nullptr) throw Unavailable("the driver's libnvidia-ml.so.1 is missing");
    if (const nvmlReturn_t status = initialise(); status != NVML_SUCCESS) {
      throw Unavailable(fmt::format("NVML does not start: {}", nvml.find<decltype(nvmlErrorString)>(
                                                                   "nvmlErrorString")(status)));
    }
    return nvml;
  }();
  return loaded;
}

Handles handles_of(const DeviceInfo& device) {
  const std::string uuid = device.identity.text_or_empty("uuid");
  if (uuid.empty()) throw Unavailable("the GPU has no UUID");
  // CUDA gives the digits and does not say which kind of device they name.
  for (const std::string prefix : {"GPU-", "MIG-"}) {
    nvmlDevice_t own = nullptr;
    const nvmlReturn_t status =
        NVML(nvmlDeviceGetHandleByUUID)((prefix + uuid.substr(prefix.size())).c_str(), &own);
    // A search by UUID visits every GPU, and fails if any of them is lost.
    if (status == NVML_ERROR_GPU_IS_LOST || status == NVML_ERROR_UNKNOWN)
      return handles_by_address(device);
    if (status != NVML_SUCCESS) continue;
    const auto parent =
        prefix == "MIG-"
            ? ask<nvmlDevice_t>(NVML(nvmlDeviceGetDeviceHandleFromMigDeviceHandle), own)
            : own;
    if (parent) return {.gpu = *parent, .own = own};
  }
  throw Unavailable("NVML knows no GPU with the UUID " + uuid);
}

std::optional<RemappedRows> remapped_rows(nvmlDevice_t gpu) {
  RemappedRows rows;
  const nvmlReturn_t status = NVML(nvmlDeviceGetRemappedRows)(
      gpu, &rows.corrected, &rows.uncorrected, &rows.pending, &rows.failed);
  return status == NVML_SUCCESS ? std::optional(rows) : std::nullopt;
}

LinkStates nvlink_states(nvmlDevice_t gpu) {
  LinkStates states;
  for (unsigned link = 0; link < NVML_NVLINK_MAX_LINKS; ++link) {
    if (const auto state = ask<nvmlEnableState_t>(NVML(nvmlDeviceGetNvLinkState), gpu, link)) {
      (*state == NVML_FEATURE_DISABLED ? states.down : states.up).push_back(link);
    }
  }
  return states;
}

}  // namespace hotsoak::nvml
