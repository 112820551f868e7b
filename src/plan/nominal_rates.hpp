#pragma once

#include <optional>

#include "model/plan.hpp"

/// Cautious floors that follow from how a GPU is built, for cases that have no measured reference.
namespace hotsoak {

/// From its multiprocessors, clocks and memory bus, for products and memory sweeps that fill it.
std::optional<Reference> reference_from_design(const Case& planned, const DeviceInfo& gpu);

/// From its PCIe link's nominal rate, for a large copy that has the link to itself.
std::optional<Reference> reference_from_link(const Case& planned, const DeviceInfo& gpu);

}  // namespace hotsoak
