#include "plan/rank_cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "workloads/links/pairs.hpp"

namespace hotsoak {
namespace {

/// Enough for a ring of 10,000 nodes with eight GPUs each, in both directions.
constexpr std::size_t most_pair_cases = 200000;

bool is_for_pairs(const Case& planned) { return planned.params.has("pairs"); }

void require_one_worker(std::span<const Case> spanning) {
  const Case* first = nullptr;
  for (const Case& planned : spanning) {
    // A pair's ends and a group's members open their own devices.
    if (is_for_pairs(planned) || planned.runs_in_groups()) continue;
    if (first == nullptr) first = &planned;
    if (planned.device != first->device || planned.memory_node != first->memory_node)
      throw InputError(
          "the cases that span ranks share one worker; give them one device, one --src-gpu and one "
          "--src-numa");
    if (planned.backend != first->backend)
      throw InputError(fmt::format("over MPI, {} and {} each need a run of their own",
                                   first->workload, planned.workload));
  }
}

void require_few_pairs(std::span<const Case> spanning, std::size_t ranks) {
  std::size_t cases = 0;
  for (const Case& planned : spanning) {
    if (is_for_pairs(planned)) cases += links::count_pairs(planned.params.text("pairs"), ranks);
  }
  if (cases > most_pair_cases)
    throw InputError(
        fmt::format("--pairs over {} ranks is {} cases and the limit is {}; use --pairs ring, one "
                    "--direction or fewer nodes",
                    ranks, cases, most_pair_cases));
}

void add_turns(const Case& pattern, std::size_t ranks, Plan& plan) {
  const bool on_gpu = plan.device(pattern.device).is_gpu();
  links::PairSlot slot{.pair = {}, .devices = 0};
  for (const DeviceInfo& device : plan.devices) {
    if (device.name == pattern.device) slot.place = slot.devices;
    if (device.is_gpu() == on_gpu && !device.identity.flag("other_rank")) ++slot.devices;
  }
  const std::string& pairs = pattern.params.text("pairs");
  Seconds delay = pattern.delay;
  for (; slot.round < links::count_rounds(pairs, ranks); ++slot.round) {
    for (const links::RankPair pair : links::pairs_of_round(pairs, ranks, slot.round)) {
      Case& planned = plan.cases.emplace_back(pattern);
      slot.pair = pair;
      slot.put_in(planned.params);
      planned.label = fmt::format("{} (rank {} to {})", pattern.label, pair.near, pair.far);
      planned.delay = std::exchange(delay, {});
    }
  }
}

void renumber(std::span<Case> cases) {
  std::size_t step = 0;
  std::optional<std::size_t> previous;
  for (Case& planned : cases) {
    const bool is_new = std::exchange(previous, planned.step) != planned.step;
    planned.id = static_cast<std::size_t>(&planned - cases.data());
    if (planned.id > 0 && (is_new || planned.spans_ranks())) ++step;
    planned.step = step;
  }
}

}  // namespace

void set_ranks_cases_apart(const Launch& launch, Plan& plan) {
  const auto moved = std::ranges::stable_partition(
      plan.cases, [](const Case& planned) { return !planned.spans_ranks(); });
  if (moved.empty()) return;
  const std::vector<Case> spanning(moved.begin(), moved.end());
  plan.cases.erase(moved.begin(), moved.end());
  require_one_worker(spanning);
  require_few_pairs(spanning, launch.ranks);
  plan.serves_rank_zero = launch.rank > 0;
  // A search must work where MPI does not.
  const bool all_search = std::ranges::all_of(spanning, [](const Case& planned) {
    return planned.runs_in_groups() && planned.data_path->grouping->surveys;
  });
  plan.rendezvous = {.uses_mpi = !all_search && is_started_by_mpi_launcher(),
                     .patience = plan.settings.duration("join_timeout")};
  for (const Case& planned : spanning) {
    if (plan.serves_rank_zero) break;
    if (is_for_pairs(planned)) {
      add_turns(planned, launch.ranks, plan);
    } else {
      plan.cases.push_back(planned);
    }
  }
  renumber(plan.cases);
}

}  // namespace hotsoak
