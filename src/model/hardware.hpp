#pragma once

#include <optional>
#include <string>

#include "model/inventory.hpp"

namespace hotsoak {

/// How much of each thing a node has. What its inventory does not say is absent.
struct Hardware {
  /// Installed, whatever the job was granted.
  std::optional<double> gpus{};
  std::optional<double> adapters{};
  std::optional<double> drives{};
  std::optional<double> ports_up{};
  /// Of the ports that are up, together.
  std::optional<double> port_gbps{};
  /// The same for the ports without RDMA.
  std::optional<double> ethernet_gbps{};
  std::optional<double> cores{};
  std::optional<double> threads{};
  std::optional<double> memory_bytes{};

  /// Whole GPUs that this process can use.
  std::optional<double> usable_gpus{};
  std::optional<double> usable_cores{};
  /// The least that one of the usable GPUs has.
  std::optional<double> gpu_memory_bytes{};
  std::optional<double> nvlinks{};
  std::optional<double> pcie_gb_s{};
  std::optional<double> power_limit_w{};
  /// Empty unless all usable GPUs are of one model.
  std::string gpu_model{};

  /// Installed, and not working.
  double ports_down = 0;
  double offline_threads = 0;

  bool operator==(const Hardware&) const = default;
};

Hardware hardware_in(const Inventory& system);

}  // namespace hotsoak
