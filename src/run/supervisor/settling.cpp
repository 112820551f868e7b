#include "run/supervisor/settling.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace hotsoak {
namespace {

constexpr std::size_t fewest_bins = 3;

double mean_of(std::span<const TimelinePoint* const> bins, const auto& value) {
  double sum = 0;
  for (const TimelinePoint* bin : bins) sum += value(*bin);
  return sum / static_cast<double>(bins.size());
}

}  // namespace

void Settling::add(const TimelinePoint& bin) {
  bins_.push_back(bin);
  while (bin.time - bins_.front().time > std::max(rule_.window, rule_.temperature_window))
    bins_.pop_front();
  const bool settled = speed_is_settled() && temperature_is_settled() && bin.time >= rule_.min_time;
  since_ = settled ? std::optional(since_.value_or(bin.time)) : std::nullopt;
}

std::vector<const TimelinePoint*> Settling::latest(Seconds window, const std::string& name) const {
  std::vector<const TimelinePoint*> found;
  for (const TimelinePoint& bin : bins_) {
    if (bins_.back().time - bin.time <= window && bin.values.contains(name)) found.push_back(&bin);
  }
  return found;
}

bool Settling::speed_is_settled() {
  const std::vector<const TimelinePoint*> bins = latest(rule_.window, "rate");
  if (bins.size() < fewest_bins || bins_.back().time < rule_.window) return false;
  const double mean = mean_of(bins, [](const TimelinePoint& bin) { return bin.values.at("rate"); });
  const double variance = mean_of(
      bins, [&](const TimelinePoint& bin) { return std::pow(bin.values.at("rate") - mean, 2); });
  if (std::sqrt(variance) > rule_.plateau * mean) return false;
  best_plateau_ = std::max(best_plateau_, mean);
  return mean >= std::max(rule_.least_rate, rule_.share_of_best * best_plateau_) &&
         latest(rule_.window, "thermal_throttle").empty();
}

bool Settling::temperature_is_settled() const {
  const std::vector<const TimelinePoint*> bins = latest(rule_.temperature_window, "temperature_c");
  if (rule_.temperature_slope == 0 || bins.empty()) return true;
  if (bins.size() < fewest_bins || bins_.back().time < rule_.temperature_window) return false;
  // By least squares.
  const double middle = mean_of(bins, [](const TimelinePoint& bin) { return bin.time.count(); });
  const double slope =
      mean_of(bins,
              [&](const TimelinePoint& bin) {
                return (bin.time.count() - middle) * bin.values.at("temperature_c");
              }) /
      mean_of(bins,
              [&](const TimelinePoint& bin) { return std::pow(bin.time.count() - middle, 2); });
  return std::abs(60 * slope) <= rule_.temperature_slope;
}

}  // namespace hotsoak
