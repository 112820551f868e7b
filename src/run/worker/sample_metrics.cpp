#include "run/worker/sample_metrics.hpp"

#include <utility>

namespace hotsoak {

std::vector<double> SampleMetrics::values_for(std::size_t launches, Seconds time) const {
  std::vector<double> values;
  for (const Work& work : work_) {
    const double per_second = work.count * static_cast<double>(launches) / time.count();
    values.push_back((work.unit.is_time ? 1 / per_second : per_second) / work.unit.scale);
  }
  return values;
}

void SampleMetrics::add(std::span<const double> values, Seconds when) {
  for (std::size_t i = 0; i < series_.size(); ++i) series_[i].add(values[i]);
  timeline_.add(when, "rate", values.front());
  recent_.add(values.front());
}

std::map<std::string, Metric> SampleMetrics::metrics() const {
  std::map<std::string, Metric> metrics;
  for (std::size_t i = 0; i < work_.size(); ++i)
    metrics[std::string(work_[i].metric)] = {.unit = std::string(work_[i].unit.name),
                                             .summary = series_[i].summary()};
  return metrics;
}

double SampleMetrics::take_recent_rate() { return std::exchange(recent_, {}).summary().mean; }

}  // namespace hotsoak
