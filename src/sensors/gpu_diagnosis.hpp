#pragma once

#include "model/gpu_survey.hpp"
#include "sensors/gpu_hardware.hpp"

namespace hotsoak {

/// Why no GPU can be used, on one line, and then numbered steps to mend that, one to a line.
std::string diagnose_gpus(const GpuHardware& hardware, const DriverReport& report);

/// `13.0` from 13000.
std::string cuda_version_text(int version);

}  // namespace hotsoak
