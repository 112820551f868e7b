#pragma once

#include "run/worker/sample_metrics.hpp"
#include "run/worker/supervisor_connection.hpp"

namespace hotsoak {

/// Applies a case's stop rule.
class StopCondition {
 public:
  StopCondition(const StopRule& rule, const SupervisorConnection& supervisor)
      : rule_(rule), supervisor_(&supervisor) {}

  /// Once true it stays true, whatever the samples that are still queued show.
  [[nodiscard]] bool is_met(std::size_t samples, Seconds elapsed, const SampleMetrics& metrics);
  /// Whether the case has reached its limit of samples or of time, stable or not.
  [[nodiscard]] bool is_used_up(std::size_t samples, Seconds elapsed) const;

 private:
  [[nodiscard]] bool has_minimums(std::size_t samples, Seconds elapsed) const;
  [[nodiscard]] bool is_stable(std::size_t samples, const SampleMetrics& metrics);

  StopRule rule_;
  const SupervisorConnection* supervisor_;
  std::size_t next_look_ = 0;
  bool met_ = false;
};

}  // namespace hotsoak
