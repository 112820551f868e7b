#include "judge/norm.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "base/statistics.hpp"

namespace hotsoak {

Norm norm_of(std::span<const double> sorted) {
  const double median = median_of_sorted(sorted);
  std::vector<double> distances;
  for (const double value : sorted) distances.push_back(std::abs(value - median));
  // They fall to the median and then rise, so they are two sorted runs.
  const auto turn = std::ranges::min_element(distances);
  std::reverse(distances.begin(), turn);
  std::ranges::inplace_merge(distances, turn);
  constexpr double to_standard_deviation = 1.4826;
  return {.median = median,
          .deviation = to_standard_deviation * median_of_sorted(distances),
          .count = sorted.size()};
}

std::optional<Split> split_of(std::span<const double> sorted, double least_gap,
                              std::size_t fewest) {
  const std::size_t count = sorted.size();
  fewest = std::max(fewest, count / 20);
  if (count < 2 * fewest) return std::nullopt;
  std::vector<double> sums(count + 1);
  std::partial_sum(sorted.begin(), sorted.end(), sums.begin() + 1);
  // The distances of a stretch from its median add up to its upper half less its lower half.
  const auto scatter = [&](std::size_t first, std::size_t end) {
    const std::size_t half = (end - first) / 2;
    return (sums[end] - sums[end - half]) - (sums[first + half] - sums[first]);
  };
  std::size_t cut = fewest;
  for (std::size_t at = fewest; at <= count - fewest; ++at) {
    if (scatter(0, at) + scatter(at, count) < scatter(0, cut) + scatter(cut, count)) cut = at;
  }
  const Split split{.lower = norm_of(sorted.first(cut)), .upper = norm_of(sorted.subspan(cut))};
  // The halves of a normal or a uniform distribution are under 1.4 such sums apart.
  constexpr double least_deviations_apart = 3;
  const double gap = split.upper.median - split.lower.median;
  // A pair of one outlier and one ordinary value has its median between the two.
  const bool ends_are_apart = sorted[cut - 1] < split.upper.median - (gap / 2) &&
                              sorted[cut] > split.lower.median + (gap / 4);
  if (gap <= least_gap * split.upper.median || (!ends_are_apart && count < 40) ||
      gap <= least_deviations_apart * (split.lower.deviation + split.upper.deviation))
    return std::nullopt;
  return split;
}

double deviations_for(std::size_t comparisons) {
  // A normal tail beyond z holds less than exp(-z^2 / 2).
  return std::sqrt(2 * std::log(100 * static_cast<double>(std::max<std::size_t>(comparisons, 1))));
}

double margin_of(const Norm& norm, double threshold, double deviations) {
  // With fewer, the outlier itself is most of the spread.
  constexpr std::size_t fewest_for_spread = 5;
  const double noise = norm.count < fewest_for_spread ? 0 : deviations * norm.deviation;
  return std::max(threshold * norm.median, std::min(noise, norm.median / 2));
}

}  // namespace hotsoak
