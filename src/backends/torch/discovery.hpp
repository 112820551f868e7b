#pragma once

#include "model/gpu_survey.hpp"

namespace hotsoak::aten {

/// Those that the HIP runtime offers. NVIDIA's are the CUDA back end's to find.
DriverReport discover_amd_gpus();

/// The runtime's number for a GPU, by its PCI address. Throws CaseError if it has gone.
int ordinal_of(const DeviceInfo& gpu);

}  // namespace hotsoak::aten
