#include "workloads/models/step_replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "model/case_error.hpp"
#include "workloads/stored.hpp"

namespace hotsoak {
namespace {

/// Long enough that copying and digesting the state costs little, however short the steps are.
/// Its replay can prolong a case by as much.
constexpr Seconds shortest_span{2};

Scratch allocate_checkpoint(Device& device, Bytes size) {
  return allocate_array(device, size.count / size_of(DType::i32), DType::i32);
}

}  // namespace

StepReplay::StepReplay(Device& device, Checkpointing state, std::uint64_t seed,
                       std::function<float(std::size_t)> take_step)
    : device_(&device),
      state_(std::move(state)),
      seed_(seed),
      take_step_(std::move(take_step)),
      start_{allocate_checkpoint(device, state_.size)},
      end_{allocate_checkpoint(device, state_.size)} {
  save(start_);
  reseed_for(0);
}

/// Each step has a seed of its own, so that its dropout does not depend on where spans end.
void StepReplay::reseed_for(std::size_t step) const { state_.reseed(derive_seed(seed_, step)); }

void StepReplay::add_step(float loss) {
  if (obstacle_.empty()) obstacle_ = state_.obstacle();
  if (!obstacle_.empty()) return;
  losses_.push_back(loss);
  // The first step is a span of its own, which shows before any is counted whether steps repeat.
  if (first_step_ == 0 || span_clock_.elapsed() >= shortest_span) finish_span();
  reseed_for(first_step_ + losses_.size());
}

void StepReplay::finish() {
  finish_span();
  require_unchanged(start_);
  require_unchanged(end_);
}

void StepReplay::save(Checkpoint& checkpoint) {
  require_unchanged(checkpoint);
  state_.save(checkpoint.memory.view);
  checkpoint.digests = digests_on(*device_, checkpoint.memory.view);
}

void StepReplay::require_unchanged(const Checkpoint& checkpoint) const {
  if (!checkpoint.digests.empty() &&
      digests_on(*device_, checkpoint.memory.view) != checkpoint.digests)
    throw CaseError(Outcome::wrong, "a checkpoint of the weights changed while it lay in memory");
}

void StepReplay::finish_span() {
  if (losses_.empty()) return;
  save(end_);
  if (!repeats(losses_)) {
    bool is_repeatable = first_step_ > 0 || !doubts_library_ || repeats(losses_);
    if (!is_repeatable) {
      const std::vector<float> losses = replay();
      save(end_);
      is_repeatable = repeats(losses);
    }
    if (is_repeatable) {
      throw CaseError(Outcome::wrong,
                      fmt::format("steps {} to {} gave other weights or losses when they were run "
                                  "again from the same checkpoint",
                                  first_step_ + 1, first_step_ + losses_.size()));
    }
    throw CaseError(
        Outcome::not_run,
        "the first step gave other bits each time that it was run, so either the GPU "
        "errs or its libraries are not deterministic; run 'hotsoak check --profile sdc'");
  }
  first_step_ += losses_.size();
  losses_.clear();
  std::swap(start_, end_);
  span_clock_.restart();
}

std::vector<float> StepReplay::replay() {
  state_.load(start_.memory.view);
  std::vector<float> losses;
  for (std::size_t step = first_step_; step < first_step_ + losses_.size(); ++step) {
    reseed_for(step);
    losses.push_back(take_step_(step));
  }
  return losses;
}

bool StepReplay::repeats(const std::vector<float>& losses) {
  const std::vector<float> again = replay();
  return std::ranges::equal(std::as_bytes(std::span(again)), std::as_bytes(std::span(losses))) &&
         state_.matches(end_.memory.view);
}

}  // namespace hotsoak
