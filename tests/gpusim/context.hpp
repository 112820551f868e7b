#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <mutex>
#include <random>
#include <set>
#include <vector>

#include "gpusim/memory.hpp"
#include "gpusim/node.hpp"

namespace gpusim {

/// The modelled speeds. They are absurdly low, so that one launch of a tiny problem makes a sample,
/// and so that no one can take a figure for a real GPU's.
inline constexpr double flops_per_second = 1e8;
inline constexpr double bytes_per_second = 1e7;

/// One process's use of one GPU. Work waits in a queue until the host synchronises.
class Context {
 public:
  /// Holds the context's lock.
  class Access {
   public:
    explicit Access(Context& context) : lock_(context.guard_), context_(&context) {}
    Context* operator->() const { return context_; }

   private:
    std::unique_lock<std::recursive_mutex> lock_;
    Context* context_;
  };

  /// The context of the calling thread's current GPU. A worker may use only one.
  static Access current();
  static int& current_ordinal();

  [[nodiscard]] const Gpu& gpu() const { return *gpu_; }
  [[nodiscard]] Memory& memory() { return memory_; }
  /// What every call returns once the GPU has failed.
  [[nodiscard]] cudaError_t health() const;

  cudaStream_t make_stream();
  void destroy_stream(cudaStream_t stream);

  /// `seconds` is the modelled time on a healthy GPU; `output` is where faults strike.
  void enqueue(cudaStream_t stream, double seconds, const void* output, std::function<void()> work);
  /// Has the modelled clock stored in `time` when the queue gets here.
  void enqueue_timestamp(cudaStream_t stream, double& time);
  cudaError_t synchronise();
  /// Synchronises at the end of a timed interval, which is when the faults of a computation strike.
  cudaError_t end_timing();

 private:
  explicit Context(const Gpu& gpu);
  [[nodiscard]] double speed() const;
  void corrupt_output();

  std::recursive_mutex guard_;
  const Gpu* gpu_;
  Memory memory_;
  cudaStream_t stream_ = nullptr;
  std::vector<std::function<void()>> queue_;
  double clock_ = 0;
  double noise_ = 1;
  std::mt19937 random_;
  const void* last_output_ = nullptr;
};

}  // namespace gpusim
