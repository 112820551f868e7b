#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "base/units.hpp"
#include "device/view.hpp"

/// What lets a device work on later samples while the host checks an earlier one.
namespace hotsoak {

/// Copies aside the blocks of `output` whose digests are not the golden ones, before the next
/// sample overwrites them. It only explains a mismatch: the host compares the digests itself.
struct KeepStrayBlocks {
  static constexpr std::size_t most_kept = 4;

  View output, digests, golden;
  /// How many have been found since it was zeroed, and then the numbers of the first `most_kept`.
  View log;
  /// Those blocks, in the log's order, for as many whole ones as fit.
  View kept;
};

/// The timer and the digests of one sample in the device's queue. It can be used again once
/// `await_digests` has returned.
class QueuedSample {
 public:
  QueuedSample() = default;
  QueuedSample(const QueuedSample&) = delete;
  QueuedSample& operator=(const QueuedSample&) = delete;
  QueuedSample(QueuedSample&&) = delete;
  QueuedSample& operator=(QueuedSample&&) = delete;
  virtual ~QueuedSample() = default;

  /// Times what `enqueue` enqueues, without waiting for it.
  virtual void enqueue_timed(const std::function<void()>& enqueue) = 0;
  /// Enqueues keeping the stray blocks, and sending the digests to the host.
  virtual void enqueue_report() = 0;
  /// Waits for the report and for nothing after it.
  [[nodiscard]] virtual std::span<const std::uint64_t> await_digests() = 0;
  /// Known once the digests are.
  [[nodiscard]] virtual Seconds time() const = 0;
};

/// Many launches that the host enqueues with one call, or why there is no such call.
struct Graph {
  std::function<void()> launch{};
  std::string refusal{};
};

/// A second base of a Device whose calls only enqueue. The executable finds it by dynamic_cast.
/// libstdc++ compares types by name, so that crosses into a plugin just as a CaseError leaves one.
class RunsAhead {
 public:
  RunsAhead() = default;
  RunsAhead(const RunsAhead&) = delete;
  RunsAhead& operator=(const RunsAhead&) = delete;
  RunsAhead(RunsAhead&&) = delete;
  RunsAhead& operator=(RunsAhead&&) = delete;
  virtual ~RunsAhead() = default;

  [[nodiscard]] virtual std::unique_ptr<QueuedSample> make_queued_sample(
      const KeepStrayBlocks& arrays) = 0;
  /// Records what `enqueue` enqueues, and runs none of it. Its memory must outlast the graph.
  [[nodiscard]] virtual Graph capture(const std::function<void()>& enqueue) = 0;
};

}  // namespace hotsoak
