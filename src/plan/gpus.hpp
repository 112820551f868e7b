#pragma once

#include "model/gpu_survey.hpp"
#include "platform/process.hpp"
#include "sensors/gpu_hardware.hpp"

#include <memory>

namespace hotsoak {

/// All that is known of a node's GPUs.
struct GpuInventory {
  GpuHardware hardware;
  DriverReport report{};
  /// Those granted to this process, the lost and the hung among them.
  std::vector<DeviceInfo> granted{};
  /// What else is on the bus, in words.
  std::vector<std::string> ignored{};
  /// GPUs of this job that the driver does not list, and that are shown to be at fault.
  std::vector<Notice> absent{};
  /// Why no GPU can be tested, with the steps to mend it.
  std::optional<Notice> problem{};
  std::shared_ptr<ChildProcess> driver_keeper{};

  /// Whose GPUs a run tests on this node.
  [[nodiscard]] DeviceKind kind() const;
  /// A GPU of which nothing is known but why it cannot be used.
  [[nodiscard]] DeviceInfo broken_gpu(std::string name, Fault fault) const;
};

/// `settings` are a run's.
GpuInventory take_gpu_inventory(const Fields& settings);

}  // namespace hotsoak
