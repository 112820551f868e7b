#pragma once

#include <string>

#include "cli/terminal/terminal.hpp"
#include "results/write/fleet_writers.hpp"

namespace hotsoak {

/// A screen or two however large the fleet: the worst first, and last the verdict.
std::string fleet_summary(const fleet::Report& report, Style style);

}  // namespace hotsoak
