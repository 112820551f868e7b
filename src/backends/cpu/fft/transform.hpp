#pragma once

#include "backends/cpu/cpu_device.hpp"

namespace hotsoak::cpu {

/// For fp32 and fp64, real or complex.
Kernel prepare_transform(CpuDevice& device, const problem::Fft& given);

}  // namespace hotsoak::cpu
