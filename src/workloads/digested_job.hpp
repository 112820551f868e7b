#pragma once

#include "workloads/job.hpp"

namespace hotsoak {

/// A job whose samples all enqueue the same work, and are checked only by their digests. So a GPU
/// can start later samples before earlier ones are checked, and can replay launches from a graph.
class DigestedJob : public Job {
 public:
  using Job::Job;

  void check_sample() final {}
  void sample_counted(Seconds /*time*/) final {}
  [[nodiscard]] bool repeats_exactly() const final { return true; }
  void measure_untimed() final {}
  [[nodiscard]] std::vector<double> own_figures() const final { return {}; }
};

}  // namespace hotsoak
