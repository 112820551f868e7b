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

/// Saves the blocks of `output` whose digests differ from the golden ones, before the next launch
/// overwrites them. They only help to describe an error: the host compares the digests itself.
struct KeepMismatchedBlocks {
  static constexpr std::size_t most_kept = 4;

  View output, digests, golden;
  /// The number of mismatched blocks since the log was zeroed, then the indices of the first
  /// `most_kept`.
  View log;
  /// Copies of those blocks, in the log's order, as far as whole ones fit.
  View kept;
};

/// The timer and the digests of one timed span of launches in the device's queue. It can be used
/// again once `await_digests` has returned.
class QueuedSpan {
 public:
  QueuedSpan() = default;
  QueuedSpan(const QueuedSpan&) = delete;
  QueuedSpan& operator=(const QueuedSpan&) = delete;
  QueuedSpan(QueuedSpan&&) = delete;
  QueuedSpan& operator=(QueuedSpan&&) = delete;
  virtual ~QueuedSpan() = default;

  /// Times what `enqueue` enqueues, without waiting for it.
  virtual void enqueue_timed(const std::function<void()>& enqueue) = 0;
  /// Enqueues two things: saving the mismatched blocks, and sending the digests to the host.
  virtual void enqueue_report(const KeepMismatchedBlocks& arrays) = 0;
  /// Waits for the report and for nothing after it.
  [[nodiscard]] virtual std::span<const std::uint64_t> await_digests() = 0;
  /// Valid once `await_digests` has returned.
  [[nodiscard]] virtual Seconds time() const = 0;
};

/// Many launches that the host enqueues with one call, or the reason why they could not be
/// captured.
struct Graph {
  std::function<void()> launch{};
  std::string refusal{};
};

/// An extra base class for a Device that works asynchronously. The executable finds it by
/// dynamic_cast, which works across plugins because libstdc++ compares types by name.
class RunsAhead {
 public:
  RunsAhead() = default;
  RunsAhead(const RunsAhead&) = delete;
  RunsAhead& operator=(const RunsAhead&) = delete;
  RunsAhead(RunsAhead&&) = delete;
  RunsAhead& operator=(RunsAhead&&) = delete;
  virtual ~RunsAhead() = default;

  [[nodiscard]] virtual std::unique_ptr<QueuedSpan> make_queued_span(std::size_t digests) = 0;
  /// Records what `enqueue` enqueues, and runs none of it. Its memory must outlast the graph.
  [[nodiscard]] virtual Graph capture(const std::function<void()>& enqueue) = 0;
};

}  // namespace hotsoak
