#include "judge/standard.hpp"

namespace hotsoak {
namespace {

/// One bad end of four spoils half of the links, so only their upper half says what is usual.
Norm norm_of_links(std::span<const double> sorted) {
  Norm norm = norm_of(sorted.subspan(sorted.size() / 2));
  // The upper half of a normal distribution spreads 0.59 times as far as the whole.
  norm.deviation /= 0.59;
  return norm;
}

/// Whether the faster cluster shows what all should reach, and is not just lucky.
bool sets_the_standard(const Split& split, const Peers& peers) {
  const std::size_t count = split.lower.count + split.upper.count;
  if (5 * split.upper.count >= count) return true;
  // A checked result cannot be too fast, and no healthy device is half as fast again as the
  // identical ones beside it.
  return peers.share_a_node && split.upper.median > 1.5 * split.lower.median;
}

}  // namespace

Standard standard_of(std::span<const double> sorted, const Peers& peers) {
  Norm norm = norm_of(sorted);
  // In a node, the slowest is compared with the others, or it would pull a small group's median.
  if (peers.share_a_node) norm = norm_of(sorted.subspan(1));
  if (peers.are_links) norm = norm_of_links(sorted);

  // A handful of devices can fall into two close clusters by chance.
  constexpr std::size_t many = 24;
  const double least_gap = sorted.size() < many ? peers.least_margin : peers.least_margin / 3;
  Standard standard;
  if (peers.share_a_node || !peers.are_links)
    standard.split = split_of(sorted, least_gap, peers.share_a_node ? 1 : 2);
  if (standard.split && sets_the_standard(*standard.split, peers)) {
    standard.is_faster_group =
        !peers.share_a_node || standard.split->upper.count * 2 < sorted.size();
    if (standard.is_faster_group) norm = standard.split->upper;
  }
  standard.expected = norm.median;
  standard.floor = norm.median - margin_of(norm, peers.least_margin, peers.deviations);
  constexpr double noticeable = 0.05;
  const double margin =
      std::max(noticeable * norm.median, std::max(peers.deviations, 4.0) * norm.deviation);
  if (norm.count >= 3 && norm.median - margin > standard.floor)
    standard.usual_least = norm.median - margin;
  return standard;
}

}  // namespace hotsoak
