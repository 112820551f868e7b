// What the CUDA runtime does not share with HIP, and the little of the driver that we use.

#include <cuda.h>

#include <bit>

#include "gpusim/context.hpp"

namespace gpusim {

namespace {

/// The newest CUDA that the driver supports, as 1000 * major + 10 * minor.
int driver_version() {
  if (node_has("no-driver")) return 0;
  if (node_has("old-driver")) return 11040;
  return node_has("cuda12-driver") ? 12000 : 13020;
}

}  // namespace

cudaError_t driver_status() {
  start_driver();
  if (driver_version() / 1000 < CUDART_VERSION / 1000) return cudaErrorInsufficientDriver;
  if (node_has("dead-driver")) return cudaErrorUnknown;
  if (is_revoked()) return cudaErrorNoDevice;
  if (node_has("stub")) return cudaErrorStubLibrary;
  if (node_has("mismatch")) return cudaErrorSystemDriverMismatch;
  if (node_has("no-fabric")) return cudaErrorSystemNotReady;
  return visible_gpus().empty() ? cudaErrorNoDevice : cudaSuccess;
}

Errors vendor_errors() {
  return {.gpu_in_exclusive_use = cudaErrorDevicesUnavailable,
          .link_failed = cudaErrorNvlinkUncorrectable,
          .gpu_lost = cudaErrorUnknown};
}

std::size_t most_threads() { return SIZE_MAX; }

}  // namespace gpusim

using namespace gpusim;

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

void** __cudaRegisterFatBinary(void* binary) { return static_cast<void**>(binary); }
void __cudaRegisterFatBinaryEnd(void** /*binary*/) {}
void __cudaUnregisterFatBinary(void** /*binary*/) {}
void __cudaRegisterVar(void** /*binary*/, char* /*host*/, char* /*device*/, const char* /*name*/,
                       int /*external*/, size_t /*bytes*/, int /*constant*/, int /*global*/) {}

void __cudaRegisterFunction(void** /*binary*/, const char* stub, char* /*function*/,
                            const char* name, int /*threads*/, uint3* /*thread*/, uint3* /*block*/,
                            dim3* /*block_size*/, dim3* /*grid_size*/, int* /*warp*/) {
  register_kernel_name(stub, name);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

cudaError_t cudaDriverGetVersion(int* version) {
  *version = driver_version();
  return cudaSuccess;
}

CUresult cuDriverGetVersion(int* version) {
  *version = driver_version();
  return CUDA_SUCCESS;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int ordinal) {
  const Gpu* gpu = gpu_at(ordinal);
  if (gpu == nullptr) return cudaErrorInvalidDevice;
  *properties = properties_of(*gpu);
  properties->uuid = std::bit_cast<cudaUUID_t>(gpu->uuid_bytes(false));
  properties->l2CacheSize = 4096;
  properties->integrated = gpu->has("integrated") ? 1 : 0;
  properties->major = 9;
  if (gpu->has("blackwell")) properties->major = 10;
  if (gpu->has("turing")) std::tie(properties->major, properties->minor) = std::pair(7, 5);
  if (gpu->has("volta")) properties->major = 7;
  if (gpu->has("maxwell")) std::tie(properties->major, properties->minor) = std::pair(5, 2);
  return cudaSuccess;
}

/// The clocks are as absurd as the speeds: a product reaches 65% of the peak that they give, and a
/// sweep of memory 80%.
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int ordinal) {
  switch (attribute) {
    case cudaDevAttrClockRate:
      *value = 600 / static_cast<int>(gpu_at(ordinal)->multiprocessors());
      break;
    case cudaDevAttrMemoryClockRate: *value = 1562; break;
    case cudaDevAttrGlobalMemoryBusWidth: *value = 32; break;
    default: violation("this attribute is not simulated");
  }
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*kernel*/) {
  cudaDeviceProp properties{};
  const int ordinal = Context::current_ordinal();
  const cudaError_t status = cudaGetDeviceProperties(&properties, ordinal);
  if (status != cudaSuccess) return status;
  *attributes = {};
  attributes->binaryVersion = (10 * properties.major) + properties.minor;
  attributes->ptxVersion = gpu_at(ordinal)->has("old-code") ? 80 : attributes->binaryVersion;
  return cudaSuccess;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return gpu_at(ordinal) == nullptr ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS;
}

extern "C" CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  *uuid = std::bit_cast<CUuuid>(gpu_at(device)->uuid_bytes(gpu_at(device)->has("mig")));
  return CUDA_SUCCESS;
}
