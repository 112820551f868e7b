#pragma once

#include <optional>

#include "model/record.hpp"
#include "sensors/cpu/cpu_losses.hpp"

namespace hotsoak {

/// Looks for signs that another run of a case would give a different rate. The confidence interval
/// alone misses them: it assumes independent samples, but a process that competes for the cores
/// slows them all equally.
class NoiseDetector {
 public:
  /// `cpus` are those that the case should have to itself, if any.
  explicit NoiseDetector(std::span<const int> cpus, SystemFiles files = {});

  void add(double rate);
  /// Sets `details.noisy`, the numbers behind it, and any cause as `details.noise`. The Record must
  /// have a rate. `duty` is the share of the time that the case works, and so can be kept waiting.
  void note(Record& record, Seconds elapsed, double duty = 1) const;

 private:
  /// How far apart the medians of the samples' first and second halves are, as a share.
  [[nodiscard]] std::optional<double> drift() const;

  std::vector<int> cpus_;
  SystemFiles files_;
  CpuLosses at_start_;
  /// A long case keeps only its first and its latest rates.
  std::vector<double> rates_;
};

}  // namespace hotsoak
