#pragma once

#include <string>

#include "results/write/writers.hpp"

namespace hotsoak {

/// What the table has no column for: a model's size, losses, memory and percentiles, and the node's
/// totals. Empty if no result has any.
std::string model_lines(const RunResult& result);

}  // namespace hotsoak
