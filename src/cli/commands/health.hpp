#pragma once

#include <memory>

#include "base/output_errors.hpp"
#include "model/evidence.hpp"
#include "plan/request.hpp"
#include "platform/process.hpp"

namespace hotsoak {

Option forget_option();

/// What a health check has seen.
struct HealthCheck {
  Evidence evidence;
  /// Why its state could not be written.
  OutputErrors errors{};
  /// It holds the GPU driver open for a load that follows.
  std::shared_ptr<ChildProcess> driver_keeper{};
};

/// Reads the node without loading it.
HealthCheck check_health(const Request& request);

/// Judges it, writes its outputs and shows it. Returns the exit code.
int finish_health(HealthCheck check);

}  // namespace hotsoak
