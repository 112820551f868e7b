#pragma once

#include <string>

#include "model/gpu_survey.hpp"
#include "platform/system_files.hpp"

/// Opens NVIDIA's files under /dev, to tell a dead GPU from one that this process may not use. A
/// broken driver can make each call hang.
namespace hotsoak {

/// That of the GPU at a PCI address. Opening it makes the driver start the GPU.
FileAccess try_gpu_file(const SystemFiles& files, const std::string& pci_address);

/// Whether this process is refused the file that leads to all GPUs. A container loses it when
/// systemd reloads its control groups.
bool is_denied_gpus(const SystemFiles& files);

}  // namespace hotsoak
