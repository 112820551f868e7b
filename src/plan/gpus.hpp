#pragma once

#include "model/gpu_survey.hpp"
#include "platform/process.hpp"
#include "sensors/gpu_hardware.hpp"
#include "sensors/survey.hpp"

#include <memory>
#include <set>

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
  /// Why no GPU can be tested, with the steps to fix it.
  std::optional<Notice> problem{};
  std::shared_ptr<ChildProcess> driver_keeper{};
  /// Whether it was taken without CUDA or ROCm, so that no variable has hidden a GPU.
  bool is_of_whole_node = false;
  /// The addresses of GPUs on the bus that a container or a control group keeps from this process.
  std::set<std::string> out_of_reach{};

  /// Whose GPUs a run tests on this node.
  [[nodiscard]] DeviceKind kind() const { return hardware.kind(); }
  /// How many GPUs the driver holds that this job was not given.
  [[nodiscard]] std::size_t count_withheld() const;
  /// A GPU of which nothing is known but why it cannot be used.
  [[nodiscard]] DeviceInfo broken_gpu(std::string name, Fault fault) const;
};

/// `settings` are a run's.
GpuInventory take_gpu_inventory(const Fields& settings);

/// The same from a health check's survey.
GpuInventory gpus_of_node(const GpuSurvey& survey);

}  // namespace hotsoak
