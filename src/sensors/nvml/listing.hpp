#pragma once

#include "model/gpu_survey.hpp"

namespace hotsoak::nvml {

/// The whole GPUs that the driver shows, whatever CUDA_VISIBLE_DEVICES says. They are numbered by
/// PCI address, as 'nvidia-smi' and Slurm number them.
DriverReport list_gpus();

}  // namespace hotsoak::nvml
