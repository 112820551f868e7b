#include "gpusim/context.hpp"

#include <algorithm>
#include <utility>

namespace gpusim {

Context::Context(const Gpu& gpu) : gpu_(&gpu), random_(static_cast<unsigned>(gpu.index())) {}

int& Context::current_ordinal() {
  thread_local int ordinal = 0;
  return ordinal;
}

Context::Access Context::current() {
  const Gpu* gpu = visible_gpus().at(static_cast<std::size_t>(current_ordinal()));
  static Context context(*gpu);
  require(context.gpu_ == gpu, "every thread of a worker sets its device before using CUDA");
  return Access(context);
}

cudaError_t Context::health() const {
  if (gpu_->has("no-init")) return cudaErrorInitializationError;
  if (gpu_->has("exclusive")) return cudaErrorDevicesUnavailable;
  return gpu_->is_lost() ? cudaErrorUnknown : cudaSuccess;
}

cudaStream_t Context::make_stream() {
  require(stream_ == nullptr, "only one stream is simulated");
  stream_ = reinterpret_cast<cudaStream_t>(&queue_);
  return stream_;
}

void Context::destroy_stream(cudaStream_t stream) {
  require(std::exchange(stream_, nullptr) == stream, "a stream is destroyed once");
}

void Context::enqueue(cudaStream_t stream, double seconds, const void* output,
                      std::function<void()> work) {
  require(stream != nullptr && stream == stream_,
          "work goes to the device's own stream, never the default one");
  queue_.emplace_back([this, seconds, output, work = std::move(work)] {
    work();
    if (gpu_->has("stuck")) memory_.stick_a_bit();
    clock_ += seconds * noise_ / speed();
    if (output != nullptr) last_output_ = output;
  });
}

double Context::speed() const {
  if (gpu_->has("slow") || gpu_->has("busy")) return 0.35;
  if (gpu_->has("sag")) return 1 - (0.2 * gpu_->warmth());
  if (gpu_->has("mig")) return 0.25;
  return gpu_->has("low-power") ? 0.6 : 1;
}

void Context::enqueue_timestamp(cudaStream_t stream, double& time) {
  enqueue(stream, 0, nullptr, [this, &time] { time = clock_; });
}

cudaError_t Context::end_timing() {
  gpu_->count_timing();
  if (gpu_->struck_by("hang")) never_return();
  if (gpu_->has("noisy")) noise_ = std::normal_distribution(1.0, 0.05)(random_);
  queue_.emplace_back([this] { corrupt_output(); });
  return synchronise();
}

void Context::corrupt_output() {
  const std::span<std::byte> output = memory_.from(last_output_);
  if (output.empty()) return;
  if (gpu_->has("flip") && gpu_->timings() % 2 == 0) output.front() ^= std::byte{1};
  if (gpu_->has("nan"))
    std::ranges::fill(output.first(std::min<std::size_t>(output.size(), 8)), std::byte{0xff});
}

cudaError_t Context::synchronise() {
  if (!queue_.empty() && health() == cudaSuccess) {
    memory_.set_accessible(true);
    for (const auto& work : queue_) work();
    memory_.set_accessible(false);
  }
  queue_.clear();
  return health();
}

}  // namespace gpusim
