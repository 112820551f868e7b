#include "backends/cuda/discovery.hpp"

#include <cuda.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>

#include "backends/cuda/status.hpp"
#include "base/text.hpp"
#include "model/case_error.hpp"
#include "platform/shared_library.hpp"

namespace hotsoak::cuda {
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

DeviceInfo describe(int ordinal) {
  DeviceInfo gpu{.name = fmt::format("cuda:{}", ordinal), .backend = "cuda"};
  cudaDeviceProp properties{};
  try {
    check(cudaGetDeviceProperties(&properties, ordinal), "cudaGetDeviceProperties");
  } catch (const CaseError& error) {
    gpu.fault = Fault{.outcome = Outcome::unhealthy, .reason = error.what()};
    return gpu;
  }
  gpu.model = std::data(properties.name);
  gpu.cores = static_cast<std::size_t>(properties.multiProcessorCount);
  gpu.memory = gpu.free_memory = {properties.totalGlobalMem};
  gpu.cache = {static_cast<std::uint64_t>(properties.l2CacheSize)};
  gpu.identity = {{"uuid", uuid_of(ordinal, properties)},
                  {"pci_address", fmt::format("{:04x}:{:02x}:{:02x}.0", properties.pciDomainID,
                                              properties.pciBusID, properties.pciDeviceID)},
                  {"compute_capability", fmt::format("{}.{}", properties.major, properties.minor)}};
  if (properties.integrated != 0) gpu.identity.set("shares_host_memory", true);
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
  if (!has_kernels_for(capability)) {
    gpu.fault = Fault{
        .outcome = Outcome::unsupported,
        .reason = fmt::format("this build has no kernels for sm_{}, only for sm_{}", capability,
                              fmt::join(std::array{HOTSOAK_CUDA_ARCHITECTURES}, ", sm_"))};
  }
  return gpu;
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

DriverReport discover() {
  DriverReport report{.built_for = CUDART_VERSION};
  if (cudaDriverGetVersion(&report.driver_supports) != cudaSuccess) report.driver_supports = 0;
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  report.state = state_of(status, report.driver_supports);
  if (status != cudaSuccess) {
    report.detail = cudaGetErrorString(status);
    return report;
  }
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    DeviceInfo& gpu = report.gpus.emplace_back(describe(ordinal));
    for (int other = 0; other < count; ++other) {
      int accessible = 0;
      if (other == ordinal) continue;
      if (cudaDeviceCanAccessPeer(&accessible, ordinal, other) != cudaSuccess) accessible = 0;
      gpu.peers.push_back({.name = fmt::format("cuda:{}", other), .accessible = accessible != 0});
    }
  }
  return report;
}

int ordinal_of(const DeviceInfo& device) {
  int count = 0;
  check(cudaGetDeviceCount(&count), "initialising CUDA");
  // The UUID without its `GPU-` or `MIG-` prefix.
  const std::string digits = device.identity.text("uuid").substr(4);
  // Try the expected number first, so that a healthy GPU's worker does not query a faulty GPU.
  const auto expected = static_cast<int>(parse_count(split(device.name, ':').back()));
  for (int offset = 0; offset < count; ++offset) {
    const int ordinal = (expected + offset) % count;
    if (describe(ordinal).identity.text_or_empty("uuid").ends_with(digits)) return ordinal;
  }
  throw CaseError(Outcome::unhealthy,
                  "the GPU is lost: it has gone from CUDA's list since the run began");
}

}  // namespace hotsoak::cuda
