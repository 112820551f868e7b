#pragma once

#include "model/record.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {

/// Collects the metrics of a case's samples, in bounded memory.
class SampleMetrics {
 public:
  explicit SampleMetrics(std::vector<Work> work) : work_(std::move(work)), series_(work_.size()) {}

  [[nodiscard]] const std::vector<Work>& work() const { return work_; }
  /// The value of each Work for `launches` that took `time`.
  [[nodiscard]] std::vector<double> values_for(std::size_t launches, Seconds time) const;

  /// `when` is counted from the start of sampling.
  void add(std::span<const double> values, Seconds when);

  /// The calls below need at least one sample.
  [[nodiscard]] Summary rate() const { return series_.front().summary(); }
  [[nodiscard]] std::map<std::string, Metric> metrics() const;
  [[nodiscard]] std::vector<TimelinePoint> timeline() const { return timeline_.points(); }
  /// The mean rate since the last call.
  double take_recent_rate();

 private:
  std::vector<Work> work_;
  std::vector<Series> series_;
  Timeline timeline_;
  Series recent_;
};

}  // namespace hotsoak
