#pragma once

#include "model/gpu_survey.hpp"
#include "sensors/gpu_hardware.hpp"

namespace hotsoak {

/// All that is known of a node's GPUs.
struct GpuInventory {
  GpuHardware hardware;
  DriverReport report{};
  /// Those granted to this process, the lost and the hung among them.
  std::vector<DeviceInfo> granted{};
  /// What else is on the bus, in words.
  std::vector<std::string> ignored{};
  /// Why no GPU can be tested, with the steps to mend it; empty if one can.
  std::string problem{};

  /// Whose GPUs a run tests on this node.
  [[nodiscard]] DeviceKind kind() const;
  /// A GPU of which nothing is known but why it cannot be used.
  [[nodiscard]] DeviceInfo broken_gpu(std::string name, Fault fault) const;
};

GpuInventory take_gpu_inventory(Seconds timeout);

}  // namespace hotsoak
