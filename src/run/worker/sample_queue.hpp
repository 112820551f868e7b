#pragma once

#include <vector>

#include "device/run_ahead.hpp"
#include "run/worker/golden_output.hpp"

namespace hotsoak {

/// Samples that are enqueued on a device, and whose digests the host has not compared yet.
class SampleQueue {
 public:
  /// With samples of 5 ms or more, the host can be busy for 15 ms before the device runs out of
  /// work.
  static constexpr std::size_t capacity = 4;

  /// `ahead` is the same device, and `golden` has adopted its result.
  SampleQueue(Device& device, RunsAhead& ahead, GoldenOutput& golden);

  /// Enqueues `launches` inside the timer, then `before_digest`, and the digest.
  void push(const std::function<void()>& launches, const std::function<void()>& before_digest);
  /// Waits for the oldest sample only, checks it as GoldenOutput::require_repeat does, and returns
  /// its time.
  Seconds pop(const std::function<std::string()>& sample_name,
              const std::function<void()>& recompute);

 private:
  [[nodiscard]] GoldenOutput::Blocks kept_blocks(std::span<const std::uint64_t> found) const;

  Device* device_;
  GoldenOutput* golden_;
  Scratch golden_digests_;
  Scratch log_;
  Scratch kept_;
  std::vector<std::unique_ptr<QueuedSample>> ring_;
  std::size_t pushed_ = 0;
  std::size_t popped_ = 0;
};

}  // namespace hotsoak
