#pragma once

#include <span>

#include "core/record.hpp"

namespace hotsoak {

/// Gives each measured Record that has no reference one from the same case on the node's other
/// devices of its model: the median of their rates.
void refer_to_siblings(const Plan& plan, std::span<Record> records);

}  // namespace hotsoak
