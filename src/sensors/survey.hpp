#pragma once

#include "model/gpu_survey.hpp"

namespace hotsoak {

struct GpuSurvey {
  /// The driver's report, with NVML's facts added to each GPU.
  DriverReport report;
  /// NVML's numbers for GPUs that have fallen off the bus.
  std::vector<int> lost{};
};

/// Asks that back end's GPU driver in child processes, each of which has `timeout` to answer.
GpuSurvey survey_gpus(const std::string& backend, Seconds timeout);

/// The longest that anything waits for telemetry to start. Without it a run still goes on.
Seconds telemetry_patience(Seconds timeout);

}  // namespace hotsoak
