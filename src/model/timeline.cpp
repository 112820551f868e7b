#include "model/timeline.hpp"

#include <utility>

namespace hotsoak {

void Timeline::add(Seconds time, const std::string& name, double value) {
  for (; time >= capacity * width_; width_ *= 2) {
    for (std::size_t i = 1; i < capacity; ++i) {
      for (const auto& [key, sum] : std::exchange(stretches_[i], {})) {
        stretches_[i / 2][key].total += sum.total;
        stretches_[i / 2][key].count += sum.count;
      }
    }
  }
  Sum& sum = stretches_.at(static_cast<std::size_t>(time / width_))[name];
  sum.total += value;
  ++sum.count;
}

std::vector<TimelinePoint> Timeline::points() const {
  std::vector<TimelinePoint> points;
  for (std::size_t i = 0; i < capacity; ++i) {
    const Seconds middle = (static_cast<double>(i) + 0.5) * width_;
    if (!stretches_[i].empty()) points.push_back({.time = middle, .values = at(middle)});
  }
  return points;
}

std::map<std::string, double> Timeline::at(Seconds time) const {
  std::map<std::string, double> means;
  if (const auto index = static_cast<std::size_t>(time / width_); index < capacity) {
    for (const auto& [name, sum] : stretches_[index]) means[name] = sum.total / sum.count;
  }
  return means;
}

}  // namespace hotsoak
