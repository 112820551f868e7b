#pragma once

#include <optional>
#include <string>

#include "base/statistics.hpp"
#include "model/plan.hpp"

namespace hotsoak {

/// One member of a case of data-parallel training. Its rank is its place in the Record's list.
struct Replica {
  std::string host;
  std::string device{};
  std::string model{};
  std::string serial{};
  std::string uuid{};
  std::string pci_address{};
  /// Threads on a CPU, multiprocessors on a GPU.
  std::size_t cores = 0;
  /// A CPU's; see DeviceInfo::core_kinds.
  std::string core_kinds{};
  /// How many of the case's ranks take turns on those cores, this one included.
  std::size_t sharers = 1;
  /// Whether another job was using its GPU.
  bool has_other_processes = false;
  bool is_virtual_cpu = false;

  /// These are for each step. None until a step has been counted.
  std::optional<Summary> computing_ms{};
  /// For the all-reduce, and so for the slowest rank.
  std::optional<Summary> waiting_ms{};
  /// The time computing, less the mean time for which its threads were kept off their cores.
  std::optional<Summary> on_core_ms{};
};

Replica replica_of(const std::string& host, const DeviceInfo& device);

}  // namespace hotsoak
