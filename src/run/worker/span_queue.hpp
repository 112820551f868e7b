#pragma once

#include <vector>

#include "device/run_ahead.hpp"
#include "run/worker/golden_output.hpp"

namespace hotsoak {

/// Timed spans of launches that are enqueued on a device, and whose digests the host has not
/// compared yet.
class SpanQueue {
 public:
  /// `ahead` is the same device, and `golden` has adopted its results.
  SpanQueue(Device& device, RunsAhead& ahead, GoldenOutput& golden, std::size_t capacity);

  /// Enqueues `launches` inside the timer, then `before_digest`, and the digest of `step`'s output.
  void push(std::size_t step, const std::function<void()>& launches,
            const std::function<void()>& before_digest);
  /// Waits for the oldest span only, checks it as GoldenOutput::require_repeat does, and returns
  /// its time.
  Seconds pop(std::size_t step, const GoldenOutput::Diagnosis& diagnosis);

 private:
  [[nodiscard]] GoldenOutput::Blocks kept_blocks(std::span<const std::uint64_t> found) const;

  Device* device_;
  GoldenOutput* golden_;
  Scratch golden_digests_;
  Scratch log_;
  Scratch kept_;
  std::vector<std::unique_ptr<QueuedSpan>> ring_;
  std::size_t pushed_ = 0;
  std::size_t popped_ = 0;
};

}  // namespace hotsoak
