#pragma once

#include <span>
#include <vector>

#include "judge/node.hpp"
#include "model/judgement.hpp"

namespace hotsoak {

/// One for each device. Only work that was verified counts as tested.
std::vector<Coverage> coverage_of(const Node& node);

}  // namespace hotsoak
