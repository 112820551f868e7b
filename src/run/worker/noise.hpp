#pragma once

#include <optional>

#include "model/record.hpp"
#include "sensors/cpu/cpu_losses.hpp"

namespace hotsoak {

/// Watches a case's sampling for signs that another run would not repeat its figure. The interval
/// alone does not show them: it takes the samples for independent, and a steady rival for the cores
/// slows them all alike.
class NoiseWatch {
 public:
  /// `cpus` are those that the case should have to itself, if any.
  explicit NoiseWatch(std::span<const int> cpus, SystemFiles files = {});

  void add(double rate);
  /// Sets `details.noisy`, its figures, and any cause as `details.noise`. The Record must have a
  /// rate.
  void note(Record& record, Seconds elapsed) const;

 private:
  /// How far apart the medians of the samples' first and second halves are, as a share.
  [[nodiscard]] std::optional<double> drift() const;

  std::vector<int> cpus_;
  SystemFiles files_;
  CpuLosses at_start_;
  /// Of a long case, only the first and the latest.
  std::vector<double> rates_;
};

}  // namespace hotsoak
