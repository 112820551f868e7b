// The CUDA runtime's devices, memory, streams and events, and the little of the driver that we use.

#include <cuda.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "gpusim/context.hpp"
#include "platform/environment.hpp"

namespace gpusim {
namespace {

constexpr int driver_version = 13020;

cudaError_t driver_status() {
  start_driver();
  if (node_has("no-driver") || node_has("old-driver")) return cudaErrorInsufficientDriver;
  if (node_has("dead-driver")) return cudaErrorUnknown;
  if (is_revoked()) return cudaErrorNoDevice;
  if (node_has("stub")) return cudaErrorStubLibrary;
  if (node_has("mismatch")) return cudaErrorSystemDriverMismatch;
  if (node_has("no-fabric")) return cudaErrorSystemNotReady;
  return visible_gpus().empty() ? cudaErrorNoDevice : cudaSuccess;
}

const Gpu* gpu_at(int ordinal) {
  const auto index = static_cast<std::size_t>(ordinal);
  return index < visible_gpus().size() ? visible_gpus()[index] : nullptr;
}

Event& event_of(cudaEvent_t event) { return *reinterpret_cast<Event*>(event); }

}  // namespace
}  // namespace gpusim

using namespace gpusim;

cudaError_t cudaDriverGetVersion(int* version) {
  *version = node_has("old-driver") ? 11040 : driver_version;
  if (node_has("no-driver")) *version = 0;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  const cudaError_t status = driver_status();
  if (status == cudaSuccess) *count = static_cast<int>(visible_gpus().size());
  return status;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int ordinal) {
  const Gpu* gpu = gpu_at(ordinal);
  if (gpu == nullptr) return cudaErrorInvalidDevice;
  *properties = {};
  gpu->name().copy(std::data(properties->name), sizeof properties->name - 1);
  properties->uuid = std::bit_cast<cudaUUID_t>(gpu->uuid_bytes(false));
  properties->totalGlobalMem = gpu_memory;
  properties->multiProcessorCount = static_cast<int>(gpu->multiprocessors());
  properties->l2CacheSize = 4096;
  properties->pciBusID = static_cast<int>(gpu->pci_bus());
  properties->integrated = gpu->has("integrated") ? 1 : 0;
  properties->major = 9;
  if (gpu->has("turing")) std::tie(properties->major, properties->minor) = std::pair(7, 5);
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

cudaError_t cudaGetDevice(int* ordinal) {
  *ordinal = Context::current_ordinal();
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

cudaError_t cudaSetDevice(int ordinal) {
  if (gpu_at(ordinal) == nullptr) return cudaErrorInvalidDevice;
  Context::current_ordinal() = ordinal;
  return Context::current()->health();
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  const auto context = Context::current();
  *total = gpu_memory;
  *free = gpu_memory - context->memory().used();
  return context->health();
}

cudaError_t cudaMalloc(void** address, size_t bytes) {
  const auto context = Context::current();
  if (const cudaError_t refusal = context->admit_unsafe_call()) return refusal;
  if (context->health() != cudaSuccess) return context->health();
  *address = context->memory().allocate(bytes);
  return *address == nullptr ? cudaErrorMemoryAllocation : cudaSuccess;
}

cudaError_t cudaFree(void* address) {
  const auto context = Context::current();
  const cudaError_t status = context->synchronise();
  if (status != cudaErrorStreamCaptureUnsupported) context->memory().free(address);
  return status;
}

cudaError_t cudaHostAlloc(void** address, size_t bytes, unsigned flags) {
  const auto context = Context::current();
  require(flags == cudaHostAllocDefault, "only plain pinned memory is allocated");
  if (const cudaError_t refusal = context->admit_unsafe_call()) return refusal;
  if (context->health() == cudaSuccess) *address = new std::byte[bytes];
  return context->health();
}

cudaError_t cudaFreeHost(void* address) {
  const auto context = Context::current();
  if (const cudaError_t refusal = context->admit_unsafe_call()) return refusal;
  require(context->is_idle(), "pinned memory is freed only when no copy can be on its way to it");
  delete[] static_cast<std::byte*>(address);
  return context->health();
}

cudaError_t cudaMemsetAsync(void* address, int value, size_t bytes, cudaStream_t stream) {
  const auto context = Context::current();
  const std::span target = context->memory().range(address, bytes);
  context->enqueue(stream, static_cast<double>(bytes) / bytes_per_second, nullptr,
                   [=] { std::ranges::fill(target, static_cast<std::byte>(value)); });
  return context->health();
}

cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const auto context = Context::current();
  if (kind == cudaMemcpyDefault) {
    const Memory& memory = context->memory();
    // What is in no allocation is pageable host memory.
    FarEnd end{FarEnd::host};
    for (const void* side : {static_cast<const void*>(target), source}) {
      if (!memory.from(side).empty()) static_cast<void>(memory.range(side, bytes));
      end = memory.far_end(side).value_or(end);
    }
    context->enqueue_transfer(stream, end, bytes, static_cast<std::byte*>(target),
                              [=] { std::memcpy(target, source, bytes); });
    return context->health();
  }
  const bool to_host = kind == cudaMemcpyDeviceToHost;
  require(to_host || kind == cudaMemcpyHostToDevice,
          "only copies to and from the host are simulated");
  static_cast<void>(context->memory().range(to_host ? source : target, bytes));
  require(context->memory().from(to_host ? target : source).empty(),
          "a copy's direction matches its addresses");
  context->enqueue(stream, static_cast<double>(bytes) / bytes_per_second, nullptr,
                   [=] { std::memcpy(target, source, bytes); });
  return context->health();
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = Context::current()->make_stream();
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  Context::current()->destroy_stream(stream);
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) {
  return Context::current()->synchronise();
}

cudaError_t cudaDeviceSynchronize() { return Context::current()->synchronise(); }

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  *event = reinterpret_cast<cudaEvent_t>(new Event);
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  *event =
      reinterpret_cast<cudaEvent_t>(new Event{.is_timed = (flags & cudaEventDisableTiming) == 0});
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  const auto context = Context::current();
  context->forget(event_of(event));
  delete &event_of(event);
  return context->health();
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return Context::current()->record(stream, event_of(event));
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  const auto context = Context::current();
  require(event_of(event).recorded, "an event is recorded before it is waited for");
  require(!event_of(event).captured, "a capture that forks to another stream is not simulated");
  if (context->captures(stream)) return context->spoil_capture(cudaErrorStreamCaptureIsolation);
  context->enqueue_wait(stream, event_of(event).time);
  return context->health();
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return Context::current()->end_timing(event_of(event));
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  for (const Event& event : {event_of(start), event_of(end)}) {
    if (event.captured) return Context::current()->spoil_capture(cudaErrorCapturedEvent);
    if (!event.recorded || !event.is_timed) return cudaErrorInvalidResourceHandle;
  }
  *milliseconds = static_cast<float>(1000 * (event_of(end).time - event_of(start).time));
  return std::isnan(*milliseconds) ? cudaErrorNotReady : cudaSuccess;
}
