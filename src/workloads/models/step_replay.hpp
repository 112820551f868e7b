#pragma once

#include <functional>
#include <string>
#include <vector>

#include "device/device.hpp"

namespace hotsoak {

/// Runs each span of training steps a second time from its checkpoint. The weights, the optimizer's
/// state and every loss must match bit for bit.
class StepReplay {
 public:
  /// `take_step` runs the step of that number, and returns its loss. The kernel has taken none yet.
  StepReplay(Device& device, Checkpointing state, std::uint64_t seed,
             std::function<float(std::size_t)> take_step);

  /// Notes a step that has just been taken, and replays the span if that ends one.
  void add_step(float loss);
  /// Replays the steps that have not been yet. Throws CaseError if they come out otherwise.
  void finish();

  /// Replays nothing from here on.
  void give_up(std::string reason) {
    obstacle_ = std::move(reason);
    losses_.clear();
  }

  /// Why steps are not replayed; empty if they are.
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }
  /// The device memory that the checkpoints take.
  [[nodiscard]] Bytes footprint() const { return {2 * state_.size.count}; }

  /// A first step that never repeats then leaves the case inconclusive, and does not fail it. A
  /// GPU's libraries may be less deterministic than they say.
  void doubt_library() { doubts_library_ = true; }

 private:
  struct Checkpoint {
    Scratch memory;
    /// As it was saved. A bit that flips in it shows a fault, even if it is never loaded again.
    std::vector<std::uint64_t> digests{};
  };

  void reseed_for(std::size_t step) const;
  void finish_span();
  void save(Checkpoint& checkpoint);
  void require_unchanged(const Checkpoint& checkpoint) const;
  /// Returns the span's losses.
  std::vector<float> replay();
  /// Whether a replay ends in the state `end_`, with those losses.
  [[nodiscard]] bool repeats(const std::vector<float>& losses);

  Device* device_;
  Checkpointing state_;
  std::uint64_t seed_;
  std::function<float(std::size_t)> take_step_;
  /// The state before the span and after it.
  Checkpoint start_;
  Checkpoint end_;
  std::size_t first_step_ = 0;
  std::vector<float> losses_;
  Stopwatch span_clock_;
  std::string obstacle_;
  bool doubts_library_ = false;
};

}  // namespace hotsoak
