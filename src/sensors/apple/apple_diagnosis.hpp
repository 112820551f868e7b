#pragma once

#include "model/gpu_survey.hpp"

namespace hotsoak {

/// Why a Mac's GPU cannot be used, and the steps that fix it. The cause is always software.
Notice diagnose_apple_gpu(const DriverReport& report);

}  // namespace hotsoak
