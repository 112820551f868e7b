#include "workloads/models/step_replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "model/case_error.hpp"
#include "workloads/stored.hpp"

namespace hotsoak {
namespace {

/// Long enough that copying the state costs little, and short enough that few errors fade.
constexpr std::size_t steps_in_span = 8;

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
  state_.reseed(derive_seed(seed_, 0));
}

void StepReplay::add_step(float loss) {
  if (obstacle_.empty()) obstacle_ = state_.obstacle();
  if (!obstacle_.empty()) return;
  losses_.push_back(loss);
  // The first step is a span of its own, which shows before any is counted whether steps repeat.
  if (first_step_ == 0 || losses_.size() == steps_in_span) finish_span();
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
  state_.reseed(derive_seed(seed_, first_step_));
}

std::vector<float> StepReplay::replay() {
  state_.load(start_.memory.view);
  state_.reseed(derive_seed(seed_, first_step_));
  std::vector<float> losses;
  while (losses.size() < losses_.size()) losses.push_back(take_step_(first_step_ + losses.size()));
  return losses;
}

bool StepReplay::repeats(const std::vector<float>& losses) {
  const std::vector<float> again = replay();
  return std::ranges::equal(std::as_bytes(std::span(again)), std::as_bytes(std::span(losses))) &&
         state_.matches(end_.memory.view);
}

}  // namespace hotsoak
