#include "workloads/models/step_replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "model/case_error.hpp"
#include "workloads/models/replicas.hpp"
#include "workloads/stored.hpp"

namespace hotsoak {
namespace {

/// Long enough that copying and digesting the state costs little, however short the steps are.
/// Its replay can prolong a case by as much.
constexpr Seconds shortest_span{2};

}  // namespace

// These cannot be replayed: train-mlp on several GPUs, Apple's GPUs, attention in a half type on
// AMD GPUs, and any operation with no deterministic algorithm. The result then has
// `steps_replayed: false`, with the reason in `steps_not_checked`. An error in a timed step is then
// caught only if it ruins the loss.
StepReplay::StepReplay(Device& device, Communicator& team, std::uint64_t kind, Checkpointing state,
                       std::uint64_t seed, std::function<StepDigests(std::size_t)> take_step)
    : device_(&device),
      team_(&team),
      kind_(kind),
      state_(std::move(state)),
      seed_(seed),
      take_step_(std::move(take_step)),
      checkpoint_(allocate_array(device, state_.size.count / size_of(DType::i32), DType::i32)) {
  save();
  reseed_for(0);
}

/// Each step has a seed of its own, so that its dropout does not depend on where spans end.
void StepReplay::reseed_for(std::size_t step) const { state_.reseed(derive_seed(seed_, step)); }

void StepReplay::add_step(StepDigests step) {
  if (obstacle_.empty()) obstacle_ = state_.obstacle();
  if (team_->any(!obstacle_.empty())) {
    give_up(obstacle_.empty() ? "another rank cannot repeat its steps" : obstacle_);
    ++first_step_;
    if (has_span_ended()) compare_without_replay();
    return;
  }
  trace_.insert(trace_.end(), {step.own, step.summed});
  if (has_span_ended()) finish_span();
  reseed_for(first_step_ + steps_in_span());
}

/// The first step is a span of its own, which shows before any is counted whether steps repeat.
bool StepReplay::has_span_ended() const {
  return team_->broadcast_value(0, first_step_ == 0 || span_clock_.elapsed() >= shortest_span);
}

/// Every member applies the same sum, so replicas stay equal even if their gradients never repeat.
void StepReplay::compare_without_replay() {
  if (team_->size() > 1) require_equal_replicas(state_.digest());
  span_clock_.restart();
}

void StepReplay::finish() {
  if (!obstacle_.empty()) compare_without_replay();
  finish_span();
  require_checkpoint_unchanged();
}

void StepReplay::save() {
  state_.save(checkpoint_.view);
  checkpoint_digests_ = digests_on(*device_, checkpoint_.view);
}

void StepReplay::require_checkpoint_unchanged() const {
  if (digests_on(*device_, checkpoint_.view) != checkpoint_digests_)
    throw wrong_on_ranks(*team_, {team_->rank()},
                         "a checkpoint of the weights changed while it lay in memory");
}

void StepReplay::finish_span() {
  if (trace_.empty()) return;
  trace_.push_back(state_.digest());
  const Trace again = replay();
  require_checkpoint_unchanged();
  if (team_->any(again != trace_)) {
    if (first_step_ > 0 || !doubts_library_) throw mismatch(again);
    const Trace third = replay();
    if (!team_->any(third != trace_) || !team_->any(third != again)) throw mismatch(again);
    if (!team_->leads()) team_->await_dismissal();
    throw CaseError(Outcome::not_run,
                    "the first step gave a different result each time, so either the GPU is faulty "
                    "or its libraries are not deterministic; run 'hotsoak check --profile sdc'");
  }
  require_equal_replicas(trace_.back());
  first_step_ += steps_in_span();
  trace_.clear();
  save();
  span_clock_.restart();
}

StepReplay::Trace StepReplay::replay() {
  state_.load(checkpoint_.view);
  Trace again;
  for (std::size_t step = first_step_; step < first_step_ + steps_in_span(); ++step) {
    reseed_for(step);
    const StepDigests found = take_step_(step);
    again.insert(again.end(), {found.own, found.summed});
  }
  again.push_back(state_.digest());
  return again;
}

CaseError StepReplay::mismatch(const Trace& again) const {
  const std::vector<std::size_t> differences = team_->gather_values(
      static_cast<std::size_t>(std::ranges::mismatch(trace_, again).in1 - trace_.begin()));
  if (!team_->leads()) team_->await_dismissal();
  constexpr std::string_view run_again = "run again from the same checkpoint";
  if (team_->size() == 1)
    return {Outcome::wrong,
            fmt::format("steps {} to {} gave different weights or losses when they were {}",
                        first_step_ + 1, first_step_ + steps_in_span(), run_again)};
  // The all-reduce hands one member's error to all the others, so only the earliest counts.
  const std::size_t earliest = std::ranges::min(differences);
  std::vector<std::size_t> ranks;
  for (std::size_t rank = 0; rank < differences.size(); ++rank) {
    if (differences[rank] == earliest) ranks.push_back(rank);
  }
  const bool is_of_sum = earliest % 2 == 1;
  // Right gradients with a wrong sum on several members point to the way between them.
  if (ranks.size() == differences.size() || (is_of_sum && ranks.size() > 1)) ranks.clear();
  std::string_view what = is_of_sum ? "another sum of the same gradients" : "another gradient";
  if (earliest + 1 == trace_.size()) what = "other weights";
  return wrong_on_ranks(
      *team_, ranks,
      fmt::format("step {} gave {} when it was {}",
                  first_step_ + std::min((earliest / 2) + 1, steps_in_span()), what, run_again));
}

void StepReplay::require_equal_replicas(std::uint64_t own_state) const {
  struct Ending {
    std::uint64_t kind, state;
  };
  const std::vector<Ending> endings = team_->gather_values(Ending{kind_, own_state});
  std::map<std::uint64_t, std::map<std::uint64_t, std::vector<std::size_t>>> by_kind;
  for (std::size_t rank = 0; rank < endings.size(); ++rank)
    by_kind[endings[rank].kind][endings[rank].state].push_back(rank);
  for (const auto& [kind, by_state] : by_kind) {
    if (by_state.size() == 1) continue;
    const auto size_of_group = [](const auto& group) { return group.second.size(); };
    const std::size_t most = size_of_group(*std::ranges::max_element(by_state, {}, size_of_group));
    std::vector<std::size_t> outvoted;
    for (const auto& [state, ranks] : by_state) {
      if (ranks.size() < most) outvoted.insert(outvoted.end(), ranks.begin(), ranks.end());
    }
    throw wrong_on_ranks(*team_, outvoted,
                         fmt::format("the weights after step {} differ from other replicas'",
                                     first_step_ + steps_in_span()));
  }
  team_->barrier();
}

}  // namespace hotsoak
