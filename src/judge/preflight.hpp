#pragma once

#include <array>
#include <vector>

#include "model/inventory.hpp"
#include "model/plan.hpp"

/// What is wrong before any load.
namespace hotsoak {

/// The checks that `--waive` can name.
inline constexpr std::array<std::string_view, 5> waivable_checks{"remap", "reset", "kernel-log",
                                                                 "fabric", "ports"};

/// `--expect-model` and `--expect-memory`, of the GPUs, or of the CPU if there are none.
std::vector<Finding> unmet_expectations(const Plan& plan);

/// The GPUs' memory and fabric, the kernel's log and the network's ports.
std::vector<Finding> standing_faults(const Plan& plan, const Inventory& system);

/// InfiniBand and RoCE ports, each against its like.
std::vector<Finding> port_findings(std::span<const Fields> ports);

}  // namespace hotsoak
