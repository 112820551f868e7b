// What CUDA says of its driver and its GPUs.

#include <cuda.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>

#include "backends/gpu/vendor.hpp"
#include "platform/shared_library.hpp"
#include "vendor/libraries.hpp"

namespace hotsoak::gpu {
namespace {

/// Asks the driver, because version 2 of its call is documented to return a MIG instance's own
/// UUID.
std::string uuid_of(int ordinal, const cudaDeviceProp& properties) {
  CUuuid uuid = properties.uuid;
  const SharedLibrary driver("libcuda.so.1");
  const auto get_device = driver.find<CUresult(CUdevice*, int)>("cuDeviceGet");
  const auto get_uuid = driver.find<CUresult(CUuuid*, CUdevice)>("cuDeviceGetUuid_v2");
  CUdevice device = 0;
  if (get_device == nullptr || get_uuid == nullptr ||
      get_device(&device, ordinal) != CUDA_SUCCESS || get_uuid(&uuid, device) != CUDA_SUCCESS) {
    uuid = properties.uuid;
  }
  const auto bytes = std::bit_cast<std::array<unsigned char, sizeof uuid>>(uuid);
  const auto digits = [&](std::size_t first, std::size_t count) {
    return fmt::format("{:02x}", fmt::join(std::span(bytes).subspan(first, count), ""));
  };
  return fmt::format("GPU-{}-{}-{}-{}-{}", digits(0, 4), digits(4, 2), digits(6, 2), digits(8, 2),
                     digits(10, 6));
}

/// Machine code runs on later minor versions of its own major one, and PTX on anything later.
bool has_kernels_for(int capability) {
  constexpr std::array built{HOTSOAK_CUDA_ARCHITECTURES};
  return capability >= std::ranges::max(built) || std::ranges::any_of(built, [&](int code) {
           return code / 10 == capability / 10 && code <= capability;
         });
}

DriverState state_of(cudaError_t status, int driver_version) {
  switch (status) {
    case cudaSuccess: return DriverState::working;
    case cudaErrorNoDevice: return DriverState::sees_no_device;
    case cudaErrorStubLibrary: return DriverState::stub;
    case cudaErrorInsufficientDriver:
      return driver_version == 0 ? DriverState::absent : DriverState::too_old;
    case cudaErrorSystemDriverMismatch:
    case cudaErrorCompatNotSupportedOnDevice: return DriverState::mismatched;
    case cudaErrorSystemNotReady: return DriverState::fabric_not_ready;
    case cudaErrorUnknown:
    case cudaErrorInitializationError:
    case cudaErrorECCUncorrectable:
    case cudaErrorNvlinkUncorrectable: return DriverState::dead;
    default: return DriverState::failing;
  }
}

}  // namespace

std::string runtime_release() {
  return fmt::format("CUDA {}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
}

DriverReport driver_report(Status counting) {
  DriverReport report{.built_for = CUDART_VERSION};
  if (cudaDriverGetVersion(&report.driver_supports) != cudaSuccess) report.driver_supports = 0;
  report.state = state_of(counting, report.driver_supports);
  return report;
}

DeviceInfo gpu_numbered(int ordinal) {
  return {.name = fmt::format("cuda:{}", ordinal), .backend = "cuda"};
}

void add_vendor_facts(int ordinal, const DeviceProperties& properties, DeviceInfo& gpu) {
  gpu.identity = {{"uuid", uuid_of(ordinal, properties)},
                  {"pci_address", fmt::format("{:04x}:{:02x}:{:02x}.0", properties.pciDomainID,
                                              properties.pciBusID, properties.pciDeviceID)},
                  {"compute_capability", fmt::format("{}.{}", properties.major, properties.minor)}};
  for (const auto& [key, attribute] : {std::pair{"boost_clock_khz", cudaDevAttrClockRate},
                                       {"memory_clock_khz", cudaDevAttrMemoryClockRate},
                                       {"memory_bus_bits", cudaDevAttrGlobalMemoryBusWidth}}) {
    if (int value = 0;
        cudaDeviceGetAttribute(&value, attribute, ordinal) == cudaSuccess && value > 0)
      gpu.identity.set(key, std::int64_t{value});
  }
  const int capability = (10 * properties.major) + properties.minor;
  if (capability < 80) gpu.missing_types = {"tf32", "bf16"};
  if (capability < 89) gpu.missing_types.emplace_back("fp8");
  if (capability < 100 || !fp4_scaling) gpu.missing_types.emplace_back("fp4");
  if (!has_kernels_for(capability)) {
    gpu.fault = Fault{
        .outcome = Outcome::unsupported,
        .reason = fmt::format("this build has no kernels for sm_{}, only for sm_{}", capability,
                              fmt::join(std::array{HOTSOAK_CUDA_ARCHITECTURES}, ", sm_"))};
  }
}

bool is_same_gpu(const DeviceInfo& listed, const DeviceInfo& planned) {
  // The UUID without its `GPU-` or `MIG-` prefix.
  return listed.identity.text_or_empty("uuid").ends_with(planned.identity.text("uuid").substr(4));
}

}  // namespace hotsoak::gpu
