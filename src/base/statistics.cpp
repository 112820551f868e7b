#include "base/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace hotsoak {
namespace {

/// The median's interval from order statistics, which assumes no distribution. The number of values
/// below the true median is binomial, and each end leaves out a probability of at most 2.5%.
std::optional<Interval> median_interval(std::span<const double> sorted) {
  const auto count = static_cast<double>(sorted.size());
  double log_probability = -count * std::numbers::ln2;
  double tail = std::exp(log_probability);
  std::size_t rank = 0;
  while (tail <= 0.025) {
    const auto below = static_cast<double>(++rank);
    log_probability += std::log((count - below + 1) / below);
    tail += std::exp(log_probability);
  }
  if (rank == 0) return std::nullopt;
  return Interval{.low = sorted[rank - 1], .high = sorted[sorted.size() - rank]};
}

}  // namespace

std::optional<double> Summary::uncertainty() const {
  if (!interval) return std::nullopt;
  return std::max(median - interval->low, interval->high - median) / median;
}

double median_of_sorted(std::span<const double> values) {
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return median_of_sorted(values);
}

void Series::add(double value) {
  min_ = count_ == 0 ? value : std::min(min_, value);
  max_ = count_ == 0 ? value : std::max(max_, value);
  sum_ += value;
  if (count_++ % stride_ != 0) return;
  if (kept_.size() == capacity) {
    for (std::size_t i = 0; i < capacity / 2; ++i) kept_[i] = kept_[2 * i];
    kept_.resize(capacity / 2);
    stride_ *= 2;
  }
  kept_.push_back(value);
}

Summary Series::summary() const {
  std::vector<double> sorted = kept_;
  std::ranges::sort(sorted);
  return {.median = median_of_sorted(sorted),
          .mean = sum_ / static_cast<double>(count_),
          .min = min_,
          .max = max_,
          .interval = median_interval(sorted)};
}

}  // namespace hotsoak
