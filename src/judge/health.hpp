#pragma once

#include <string>
#include <vector>

#include "core/record.hpp"

namespace hotsoak {

struct Findings {
  /// Each makes the device `unhealthy`.
  std::vector<std::string> faults;
  std::vector<std::string> warnings;
};

/// What a Record's telemetry says of its device.
Findings assess_health(const Plan& plan, const Record& record);

}  // namespace hotsoak
