#include "backends/cuda/status.hpp"

#include <fmt/format.h>

#include "model/case_error.hpp"

namespace hotsoak::cuda {
namespace {

Outcome outcome_of(cudaError_t status) {
  switch (status) {
    case cudaErrorECCUncorrectable:
    case cudaErrorNvlinkUncorrectable:
#if CUDART_VERSION >= 12080
    case cudaErrorContained:
#endif
    case cudaErrorInitializationError:
    case cudaErrorNoDevice:
    // What the driver says of a GPU that has stopped answering.
    case cudaErrorUnknown: return Outcome::unhealthy;
    case cudaErrorIllegalAddress:
    case cudaErrorIllegalInstruction:
    case cudaErrorMisalignedAddress:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorHardwareStackError:
    case cudaErrorLaunchFailure: return Outcome::crashed;
    case cudaErrorPeerAccessUnsupported:
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorUnsupportedPtxVersion:
    case cudaErrorNotSupported: return Outcome::unsupported;
    // No memory, a GPU in another's exclusive use, a display's watchdog, a mistake of ours.
    default: return Outcome::not_run;
  }
}

}  // namespace

void check(cudaError_t status, std::string_view call) {
  if (status == cudaSuccess) return;
  // Clear the error. Otherwise a library could find it during the next case.
  static_cast<void>(cudaGetLastError());
  throw CaseError(outcome_of(status),
                  fmt::format("{} failed: {} ({})", call, cudaGetErrorString(status),
                              cudaGetErrorName(status)));
}

void fail_in_library(Outcome outcome, std::string_view call, std::string_view status) {
  check(cudaDeviceSynchronize(), call);
  throw CaseError(
      outcome,
      fmt::format("{} {}: {}", call,
                  outcome == Outcome::unsupported ? "does not take this type and shape" : "failed",
                  status));
}

Owned<cudaStream_t> make_stream() {
  return make_owned<cudaStream_t>(
      [](cudaStream_t* stream) {
        check(cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking), "cudaStreamCreate");
      },
      cudaStreamDestroy);
}

Owned<cudaEvent_t> make_event() {
  return make_owned<cudaEvent_t>(
      [](cudaEvent_t* event) { check(cudaEventCreate(event), "cudaEventCreate"); },
      cudaEventDestroy);
}

cudaDataType data_type_of(DType type) {
  switch (type) {
    case DType::fp64: return CUDA_R_64F;
    case DType::fp16: return CUDA_R_16F;
    case DType::bf16: return CUDA_R_16BF;
    case DType::fp8: return CUDA_R_8F_E4M3;
    case DType::c64: return CUDA_C_32F;
    case DType::c128: return CUDA_C_64F;
    default: return CUDA_R_32F;
  }
}

}  // namespace hotsoak::cuda
