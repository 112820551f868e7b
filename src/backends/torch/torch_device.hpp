#pragma once

#include <ATen/Context.h>
#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>

#include <map>

#include "backends/torch/mps.hpp"
#include "backends/torch/runtime.hpp"
#include "device/device.hpp"
#include "model/plan.hpp"

namespace hotsoak::aten {

using at::Tensor;

at::ScalarType scalar_type_of(DType type);

inline std::int64_t extent(std::size_t count) { return static_cast<std::int64_t>(count); }

/// Where LibTorch finds that device.
at::Device place_of(const DeviceInfo& info);

/// Runs `work`, and turns LibTorch's errors into CaseErrors.
template <class Work>
auto translated(const Work& work) {
  try {
    return work();
  } catch (const c10::Error& error) {
    throw error_from(error.what_without_backtrace());
  }
}

/// Sets how LibTorch computes from here on: fp32 products are rounded to tf32 only for that type,
/// and sums are never formed in a half type. Every launch that multiplies matrices calls it.
void use_arithmetic(DType type, bool must_repeat);

/// While it lives, LibTorch does not choose cuDNN's attention. That has no deterministic backward
/// pass, and makes a new plan for each length of sequence.
class NoCudnnAttention {
 public:
  NoCudnnAttention() { at::globalContext().setSDPUseCuDNN(false); }
  NoCudnnAttention(const NoCudnnAttention&) = delete;
  NoCudnnAttention& operator=(const NoCudnnAttention&) = delete;
  NoCudnnAttention(NoCudnnAttention&&) = delete;
  NoCudnnAttention& operator=(NoCudnnAttention&&) = delete;
  ~NoCudnnAttention() { at::globalContext().setSDPUseCuDNN(was_allowed_); }

 private:
  bool was_allowed_ = at::globalContext().userEnabledCuDNNSDP();
};

/// Any device of LibTorch's, on its current stream.
class TorchDevice : public Device {
 public:
  explicit TorchDevice(const DeviceInfo& info);

  Bytes free_memory() override;
  Buffer allocate(Bytes size) override;
  void set_bytes(View target, std::byte value) override;
  void upload(std::span<const std::byte> source, View target) override;
  void download(View source, std::span<std::byte> target) override;
  Seconds time(const std::function<void()>& enqueue) override;
  Paths& paths() override { return *paths_; }
  std::optional<Bytes> take_peak_memory() override;

  /// The view as a one-dimensional tensor. An address outside every buffer is taken as host memory.
  [[nodiscard]] Tensor tensor(View view) const;
  [[nodiscard]] Tensor bytes_of(View view) const;
  /// Makes a buffer of an array of bytes.
  [[nodiscard]] Buffer adopt(Tensor bytes);

  [[nodiscard]] at::Device place() const { return place_; }
  [[nodiscard]] const Runtime& runtime() const { return runtime_; }
  /// How many elements to process at a time when ATen makes temporary arrays of that size.
  [[nodiscard]] std::int64_t piece() const { return place_.is_cpu() ? 1 << 17 : 1 << 23; }
  void wait() const;
  /// Within `time` on a GPU, runs `copy` once the timer has stopped, unless a later call replaces
  /// it. It is for results that ATen cannot write in their place. Otherwise runs it now.
  void outside_timer(std::function<void()> copy);

 private:
  at::Device place_;
  Runtime runtime_;
  bool shares_host_memory_;
  /// Null on any other device.
  std::unique_ptr<MpsGpu> mps_;
  std::unique_ptr<Paths> paths_;
  /// The buffers, by address. The addresses are made up, because Metal's memory has none.
  std::shared_ptr<std::map<std::uintptr_t, Tensor>> buffers_;
  std::uintptr_t next_address_;
  /// Set while the timer runs on a GPU.
  std::function<void()> after_timer_;
};

std::unique_ptr<Paths> make_paths(TorchDevice& device);

Kernel prepare_fill(TorchDevice& device, const problem::Fill& fill);
Kernel prepare_permutation(TorchDevice& device, const problem::FillPermutation& fill);
Kernel prepare_bins(TorchDevice& device, const problem::FillBins& fill);
Kernel prepare_digest(TorchDevice& device, const problem::Digest& digest);
Kernel prepare_march(TorchDevice& device, const problem::March& march);
Kernel prepare_gemm(TorchDevice& device, const problem::Gemm& gemm);
Kernel prepare_attention(TorchDevice& device, const problem::Attention& given);
Kernel prepare_conv(TorchDevice& device, const problem::Conv& conv);
Kernel prepare_fft(TorchDevice& device, const problem::Fft& fft);
Kernel prepare_spmm(TorchDevice& device, const problem::Spmm& spmm);
Kernel prepare_stencil(TorchDevice& device, const problem::Stencil& stencil);
Kernel prepare_wave_step(TorchDevice& device, const problem::WaveStep& step);
Kernel prepare_update(TorchDevice& device, const problem::Update& update);
Kernel prepare_scatter(TorchDevice& device, const problem::Scatter& scatter);
Kernel prepare_copy(TorchDevice& device, const problem::Copy& copy);
Kernel prepare_triad(TorchDevice& device, const problem::Triad& triad);
Kernel prepare_histogram(TorchDevice& device, const problem::Histogram& histogram);
Kernel prepare_engine_copy(TorchDevice& device, const problem::EngineCopy& copy);
Kernel prepare_inference(TorchDevice& device, const problem::Infer& infer);
Kernel prepare_training(TorchDevice& device, const problem::TrainStep& step);
Kernel prepare_generation(TorchDevice& device, const problem::Generate& given);
Kernel prepare_rescoring(TorchDevice& device, const problem::Rescore& given);

/// The digests of the blocks of an array of bytes, on its device.
Tensor block_digests(const TorchDevice& device, const Tensor& bytes);

/// The details of a kernel that computes a half type in fp32.
Fields widening_of(DType type);

}  // namespace hotsoak::aten
