#include <cufftXt.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "backends/cuda/cuda_device.hpp"
#include "model/case_error.hpp"

namespace hotsoak::cuda {
namespace {

void check(cufftResult status, std::string_view call) {
  if (status == CUFFT_SUCCESS) return;
  const bool lacks_it = status == CUFFT_NOT_SUPPORTED || status == CUFFT_INVALID_SIZE ||
                        status == CUFFT_INVALID_TYPE || status == CUFFT_NOT_IMPLEMENTED;
  fail_in_library(lacks_it ? Outcome::unsupported : Outcome::not_run, call,
                  status == CUFFT_ALLOC_FAILED
                      ? "no memory for its work area"
                      : fmt::format("status {}", static_cast<int>(status)));
}

cudaDataType complex_type_of(DType part) {
  if (part == DType::fp16) return CUDA_C_16F;
  if (part == DType::bf16) return CUDA_C_16BF;
  return part == DType::fp64 ? CUDA_C_64F : CUDA_C_32F;
}

/// Axes of one point change nothing and are left out, except the one that a real transform halves.
std::vector<long long> lengths_of(const problem::Fft& fft) {
  std::vector<long long> lengths;
  for (const std::size_t length : {fft.nx, fft.ny}) {
    if (length > 1) lengths.push_back(static_cast<long long>(length));
  }
  if (fft.nz > 1 || !is_complex(fft.in.type)) lengths.push_back(static_cast<long long>(fft.nz));
  return lengths;
}

std::shared_ptr<cufftHandle> make_plan() {
  auto handle = std::make_unique<cufftHandle>();
  check(cufftCreate(handle.get()), "cufftCreate");
  return {handle.release(), [](cufftHandle* owned) {
            static_cast<void>(cufftDestroy(*std::unique_ptr<cufftHandle>(owned)));
          }};
}

}  // namespace

Kernel prepare_fft(CudaDevice& device, const problem::Fft& fft) {
  device.require_type(fft.in.type);
  if (is_half(fft.in.type) && !std::has_single_bit(fft.nx * fft.ny * fft.nz)) {
    throw CaseError(Outcome::unsupported,
                    "cuFFT takes half types only in lengths that are powers of two");
  }
  const auto plan = make_plan();
  std::vector<long long> lengths = lengths_of(fft);
  const cudaDataType spectrum = complex_type_of(fft.out.type);
  std::size_t work_area = 0;
  // With no embedding given, the arrays are dense and the strides and distances are not read.
  check(cufftXtMakePlanMany(*plan, static_cast<int>(lengths.size()), lengths.data(), nullptr, 1, 1,
                            data_type_of(fft.in.type), nullptr, 1, 1, spectrum,
                            static_cast<long long>(fft.batch), &work_area, spectrum),
        "cufftXtMakePlanMany");
  check(cufftSetStream(*plan, device.stream()), "cufftSetStream");
  int version = 0;
  check(cufftGetVersion(&version), "cufftGetVersion");
  const auto transform_into = [plan, in = fft.in](View out) {
    check(cufftXtExec(*plan, in.address, out.address, CUFFT_FORWARD), "cufftXtExec");
  };
  return writing_to(
      fft.out, transform_into,
      fmt::format("cuFFT {}.{}.{}", version / 1000, version / 100 % 10, version % 100));
}

}  // namespace hotsoak::cuda
