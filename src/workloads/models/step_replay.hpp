#pragma once

#include <functional>
#include <string>
#include <vector>

#include "device/communicator.hpp"
#include "device/device.hpp"

namespace hotsoak {

/// Digests of what one step gave.
struct StepDigests {
  /// Of what this member computed alone: its loss, and in a team its gradient before the
  /// all-reduce.
  std::uint64_t own = 0;
  /// Of the sum of the team's gradients.
  std::uint64_t summed = 0;
};

/// Runs each span of training steps a second time from its checkpoint. The weights, the optimizer's
/// state and every step's digests must match bit for bit. In a team, every member makes each call,
/// and all must end a span with the same weights.
class StepReplay {
 public:
  /// `take_step` runs the step of that number. The kernel has taken none yet. Only members of one
  /// `kind` are expected to round alike.
  StepReplay(Device& device, Communicator& team, std::uint64_t kind, Checkpointing state,
             std::uint64_t seed, std::function<StepDigests(std::size_t)> take_step);

  /// Notes a step that has just been taken, and replays the span if that ends one.
  void add_step(StepDigests step);
  /// Replays the steps that have not been yet. Throws CaseError if they come out otherwise.
  void finish();

  /// Replays nothing from here on.
  void give_up(std::string reason) {
    obstacle_ = std::move(reason);
    first_step_ += steps_in_span();
    trace_.clear();
  }

  /// Why steps are not replayed; empty if they are.
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }
  /// The device memory that the checkpoint takes.
  [[nodiscard]] Bytes footprint() const { return state_.size; }

  /// A first step that never repeats then leaves the case inconclusive, and does not fail it. A
  /// GPU's libraries may be less deterministic than they say.
  void doubt_library() { doubts_library_ = true; }

 private:
  /// A span's digests in the order of time: two for each step, and then one of the state.
  using Trace = std::vector<std::uint64_t>;

  [[nodiscard]] std::size_t steps_in_span() const { return trace_.size() / 2; }
  void reseed_for(std::size_t step) const;
  [[nodiscard]] bool has_span_ended() const;
  void compare_without_replay();
  void finish_span();
  void save();
  void require_checkpoint_unchanged() const;
  [[nodiscard]] Trace replay();
  /// The error for a replay that gave `again`. It blames the members that went astray first.
  [[nodiscard]] CaseError mismatch(const Trace& again) const;
  void require_equal_replicas(std::uint64_t own_state) const;

  Device* device_;
  Communicator* team_;
  std::uint64_t kind_;
  Checkpointing state_;
  std::uint64_t seed_;
  std::function<StepDigests(std::size_t)> take_step_;
  /// The state before the span, and its digests as it was saved.
  Scratch checkpoint_;
  std::vector<std::uint64_t> checkpoint_digests_;
  std::size_t first_step_ = 0;
  Trace trace_;
  Stopwatch span_clock_;
  std::string obstacle_;
  bool doubts_library_ = false;
};

}  // namespace hotsoak
