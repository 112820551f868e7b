#include "workloads/links/pairs.hpp"

#include <algorithm>
#include <array>

namespace hotsoak::links {
namespace {

constexpr std::array turn_keys{"near_rank", "far_rank", "round", "pair_place", "pair_devices"};

/// Up to three ranks, a ring has every pair.
bool has_every_pair(std::string_view pattern, std::size_t ranks) {
  return pattern == "all" || ranks <= 3;
}

/// One round of a round-robin tournament. An odd number of ranks sit in a circle, and are paired
/// symmetrically around one of them. That one is paired with the rank outside the circle, or is
/// idle if there is none.
std::vector<RankPair> tournament_round(std::size_t ranks, std::size_t round) {
  const std::size_t circle = ranks % 2 == 1 ? ranks : ranks - 1;
  std::vector<RankPair> pairs;
  if (circle < ranks) pairs.push_back({.near = round, .far = circle});
  for (std::size_t step = 1; step <= circle / 2; ++step) {
    const std::size_t ahead = (round + step) % circle;
    const std::size_t behind = (round + circle - step) % circle;
    pairs.push_back({.near = std::min(ahead, behind), .far = std::max(ahead, behind)});
  }
  return pairs;
}

/// The first round has every second link, and the next has the others. In an odd ring, the closing
/// link needs a third round.
std::vector<RankPair> ring_round(std::size_t ranks, std::size_t round) {
  std::vector<RankPair> pairs;
  for (std::size_t near = round; round < 2 && near + 1 < ranks; near += 2)
    pairs.push_back({.near = near, .far = near + 1});
  if (round == 1 + (ranks % 2)) pairs.push_back({.near = 0, .far = ranks - 1});
  return pairs;
}

}  // namespace

std::size_t count_pairs(std::string_view pattern, std::size_t ranks) {
  return has_every_pair(pattern, ranks) ? ranks * (ranks - 1) / 2 : ranks;
}

std::size_t count_rounds(std::string_view pattern, std::size_t ranks) {
  return (has_every_pair(pattern, ranks) ? ranks - 1 : 2) + (ranks % 2);
}

std::vector<RankPair> pairs_of_round(std::string_view pattern, std::size_t ranks,
                                     std::size_t round) {
  std::vector<RankPair> pairs =
      has_every_pair(pattern, ranks) ? tournament_round(ranks, round) : ring_round(ranks, round);
  std::ranges::sort(pairs);
  return pairs;
}

void PairSlot::put_in(Fields& params) const {
  const std::array values{pair.near, pair.far, round, place, devices};
  for (std::size_t i = 0; i < values.size(); ++i)
    params.set(turn_keys.at(i), static_cast<std::int64_t>(values.at(i)));
}

void PairSlot::erase_from(Fields& params) {
  for (const char* key : turn_keys) params.erase(key);
}

std::optional<PairSlot> PairSlot::of(const Case& planned) {
  if (!planned.spans_ranks() || !planned.params.has(turn_keys.front())) return std::nullopt;
  const auto value = [&](std::size_t i) { return planned.params.count(turn_keys.at(i)); };
  return PairSlot{.pair = {.near = value(0), .far = value(1)},
                  .round = value(2),
                  .place = value(3),
                  .devices = value(4)};
}

}  // namespace hotsoak::links
