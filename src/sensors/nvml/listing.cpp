#include "sensors/nvml/listing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sensors/facts.hpp"
#include "sensors/nvml/library.hpp"

namespace hotsoak::nvml {
namespace {

DriverState state_after_start(nvmlReturn_t status) {
  switch (status) {
    case NVML_SUCCESS: return DriverState::working;
    case NVML_ERROR_LIB_RM_VERSION_MISMATCH: return DriverState::mismatched;
    case NVML_ERROR_GPU_NOT_FOUND: return DriverState::sees_no_device;
    case NVML_ERROR_GPU_IS_LOST:
    case NVML_ERROR_UNKNOWN: return DriverState::dead;
    default: return DriverState::failing;
  }
}

struct Listed {
  nvmlDevice_t handle;
  DeviceInfo gpu;
};

DeviceInfo identify(nvmlDevice_t handle) {
  DeviceInfo gpu{.name = "",
                 .backend = "cuda",
                 .model = ask_text(NVML(nvmlDeviceGetName), handle).value_or("")};
  put_text(gpu.identity, "uuid", ask_text(NVML(nvmlDeviceGetUUID), handle));
  if (const auto pci = ask<nvmlPciInfo_t>(NVML(nvmlDeviceGetPciInfo_v3), handle))
    gpu.identity.set("pci_address", address_of(*pci));
  if (const auto memory = ask<nvmlMemory_t>(NVML(nvmlDeviceGetMemoryInfo), handle))
    gpu.memory = gpu.free_memory = {memory->total};
  return gpu;
}

void add_peers(Listed& one, std::span<const Listed> all) {
  for (const Listed& other : all) {
    if (&other == &one) continue;
    const auto access = ask<nvmlGpuP2PStatus_t>(NVML(nvmlDeviceGetP2PStatus), one.handle,
                                                other.handle, NVML_P2P_CAPS_INDEX_READ);
    if (access && access != NVML_P2P_STATUS_UNKNOWN)
      one.gpu.peers.push_back({.name = other.gpu.name, .accessible = access == NVML_P2P_STATUS_OK});
  }
}

}  // namespace

DriverReport list_gpus() {
  const Start& start = started();
  DriverReport report{.state = state_after_start(start.status), .detail = start.problem};
  if (start.status == NVML_ERROR_LIBRARY_NOT_FOUND)
    report.state = DriverState::plugin_does_not_load;
  if (report.state != DriverState::working) return report;

  std::vector<Listed> listed;
  const unsigned count = ask<unsigned>(NVML(nvmlDeviceGetCount_v2)).value_or(0);
  for (unsigned index = 0; index < count; ++index) {
    // A GPU without a handle is lost or forbidden, which other calls tell apart.
    if (const auto handle = ask<nvmlDevice_t>(NVML(nvmlDeviceGetHandleByIndex_v2), index))
      listed.push_back({*handle, identify(*handle)});
  }
  std::ranges::stable_sort(listed, {}, [](const Listed& one) { return one.gpu.id().pci_address; });
  for (std::size_t number = 0; number < listed.size(); ++number)
    listed[number].gpu.name = device_name_of(DeviceKind::cuda, std::to_string(number));
  for (Listed& one : listed) {
    add_peers(one, listed);
    report.gpus.push_back(one.gpu);
  }
  if (listed.empty()) report.state = DriverState::sees_no_device;
  return report;
}

}  // namespace hotsoak::nvml
