#pragma once

#include "model/gpu_survey.hpp"

namespace hotsoak::aten {

/// Finds AMD GPUs through the HIP runtime. The CUDA back end finds NVIDIA's.
DriverReport discover_amd_gpus();

/// The runtime's number for a GPU, by its PCI address. Throws CaseError if it has gone.
int ordinal_of(const DeviceInfo& gpu);

}  // namespace hotsoak::aten
