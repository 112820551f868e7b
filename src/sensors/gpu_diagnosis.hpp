#pragma once

#include "model/gpu_survey.hpp"
#include "sensors/gpu_hardware.hpp"

namespace hotsoak {

/// Why no GPU can be used. Its text has the cause on one line, and then numbered steps to fix
/// that, one to a line. Its kind says whether the node is to blame. `is_denied` is whether this
/// process may not open the GPUs' files.
Notice diagnose_gpus(const GpuHardware& hardware, const DriverReport& report,
                     bool is_denied = false);

/// `13.0` from 13000.
std::string runtime_version_text(int version);

}  // namespace hotsoak
