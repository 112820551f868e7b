#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/evidence.hpp"
#include "sensors/survey.hpp"

namespace hotsoak {

/// All that can be read of a node without loading it.
struct HealthSurvey {
  /// Every GPU of the node. The state is `hung` if the driver listed none in time.
  GpuSurvey gpus{};
  /// Whether the driver answered every question in time.
  bool is_complete = false;
  /// Listed GPUs about which it then said nothing.
  std::vector<std::string> silent_gpus{};
  /// It has no table of GPUs. Nothing if an adapter kept it from being read in time.
  std::optional<Inventory> system{};
  /// One for each device that answered.
  std::vector<SensorWindow> readings{};
};

/// Asks a child process, which has `timeout` for everything. `silence_file`, if it is named, is
/// removed when the driver answers, even if that is after the timeout.
HealthSurvey survey_health(const DeviceInfo& cpu, const std::string& silence_file, Seconds timeout,
                           Deadline deadline);

}  // namespace hotsoak
