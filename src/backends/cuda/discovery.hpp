#pragma once

#include "model/gpu_survey.hpp"

namespace hotsoak::cuda {

/// Asks CUDA for its GPUs without making a context on any.
DriverReport discover();

/// CUDA's number for the GPU with the device's UUID. Ends the case as `unhealthy` if it has gone.
int ordinal_of(const DeviceInfo& device);

}  // namespace hotsoak::cuda
