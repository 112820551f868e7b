#pragma once

#include <optional>
#include <span>

/// What is usual among like devices, by statistics that a minority of bad ones cannot move.
namespace hotsoak {

struct Norm {
  double median = 0;
  /// From the median absolute deviation, scaled to a normal distribution's standard deviation.
  double deviation = 0;
  std::size_t count = 0;
};

/// Rates that fall into two separate clusters.
struct Split {
  Norm lower;
  Norm upper;
};

/// `sorted` must not be empty.
Norm norm_of(std::span<const double> sorted);

/// Nothing unless each cluster has `fewest` values and a twentieth of all, and their medians are
/// `least_gap` apart, as a share of the upper one.
std::optional<Split> split_of(std::span<const double> sorted, double least_gap, std::size_t fewest);

/// How many deviations a value must lie out for noise to put any of `comparisons` there in under
/// one report in a hundred.
double deviations_for(std::size_t comparisons);

/// How far from its median a value must lie to be an outlier: `threshold` as a share, and further
/// where healthy devices spread that far, but never beyond half.
double margin_of(const Norm& norm, double threshold, double deviations);

}  // namespace hotsoak
