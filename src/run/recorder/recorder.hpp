#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/write/writers.hpp"
#include "run/supervisor/supervisor.hpp"

namespace hotsoak {

struct Conclusion {
  RunResult result;
  std::optional<int> signal{};
  /// Outputs that could not be written whole by the end of the run.
  std::vector<std::string> output_errors{};
};

/// Has the Plan run and judged, saving each result as it arrives. `audience` hears judged Records.
/// Throws InputError, before any work, if an output cannot be written.
Conclusion execute(const Plan& plan, const Inventory& system, SignalQueue& interrupts,
                   Listener& audience);

}  // namespace hotsoak
