#pragma once

#include <memory>

#include "backends/torch/runtime.hpp"
#include "device/communicator.hpp"
#include "device/device.hpp"

namespace hotsoak::aten {

/// Sums fp32 arrays over a team while a step of training goes on, and times that step. The views
/// have real addresses. Every member makes the same calls in the same order.
class AllReduce {
 public:
  AllReduce() = default;
  AllReduce(const AllReduce&) = delete;
  AllReduce& operator=(const AllReduce&) = delete;
  AllReduce(AllReduce&&) = delete;
  AllReduce& operator=(AllReduce&&) = delete;
  virtual ~AllReduce() = default;

  virtual void begin_step() = 0;
  /// Starts a sum after the work so far, and lets later work run beside it.
  virtual void start(View in, View out) = 0;
  /// Makes later work wait for all the sums.
  virtual void finish() = 0;
  virtual void end_step() = 0;
  /// Waits for the latest step.
  [[nodiscard]] virtual StepTimes times() = 0;
  /// `NCCL 2.27.5`.
  [[nodiscard]] virtual std::string library() const = 0;
};

std::unique_ptr<AllReduce> all_reduce_by_mpi(Ranks& ranks);

/// Through the NCCL or RCCL that LibTorch has loaded, for a step on that stream of the current GPU.
std::unique_ptr<AllReduce> all_reduce_by_nccl(const Runtime& gpu, void* step_stream,
                                              std::string_view library, Communicator& team);

}  // namespace hotsoak::aten
