#pragma once

#include <optional>

#include "model/plan.hpp"

namespace hotsoak {

/// Device::measure_limit of the CPU back end, for a worker that has LibTorch's threads and cannot
/// load that back end's too. A child process measures it on the same cores. Nothing if that fails.
std::optional<Peak> measure_cpu_limit_apart(const DeviceInfo& cpu, const std::string& name);

/// That child's main function.
void report_cpu_limit();

}  // namespace hotsoak
