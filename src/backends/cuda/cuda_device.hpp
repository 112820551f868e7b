#pragma once

#include <mutex>

#include "backends/cuda/kernels/kernels.hpp"
#include "backends/cuda/status.hpp"
#include "core/plan.hpp"
#include "device/device.hpp"

namespace hotsoak::cuda {

/// One NVIDIA GPU and one stream on it.
class CudaDevice : public Device {
 public:
  explicit CudaDevice(const DeviceInfo& info);

  Bytes free_memory() override;
  Buffer allocate(Bytes size) override;
  void set_bytes(View target, std::byte value) override;
  void upload(std::span<const std::byte> source, View target) override;
  void download(View source, std::span<std::byte> target) override;
  Seconds time(const std::function<void()>& enqueue) override;

  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }
  [[nodiscard]] Queue queue() const {
    return {.stream = stream(), .multiprocessors = static_cast<unsigned>(info_.cores)};
  }
  /// Ends the case as `unsupported` if the GPU has no arithmetic for the type. A library might
  /// emulate it, or run tf32 as fp32, and the figure would be false.
  void require_type(DType type) const;

 private:
  void copy(void* target, const void* source, std::size_t bytes, cudaMemcpyKind kind);

  DeviceInfo info_;
  int ordinal_;
  Owned<cudaStream_t> stream_;
  Owned<cudaEvent_t> start_;
  Owned<cudaEvent_t> stop_;
  std::mutex copying_;
};

Kernel prepare_gemm(CudaDevice& device, const problem::Gemm& gemm);
Kernel prepare_fft(CudaDevice& device, const problem::Fft& fft);
Kernel prepare_spmm(CudaDevice& device, const problem::Spmm& spmm);

/// What the cuDNN module offers: a convolution without its bias.
struct ConvModule {
  Kernel (*prepare)(Device& device, cudaStream_t stream, const problem::Conv& conv);
};

}  // namespace hotsoak::cuda
