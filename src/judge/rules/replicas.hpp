#pragma once

#include <vector>

#include "judge/node.hpp"

namespace hotsoak {

/// The replicas that the error which ended a case came from. Empty if it is not known.
std::vector<std::size_t> ranks_at_fault(const NodeCase& one);

/// The device of that replica.
Place place_of_rank(const Node& node, const NodeCase& one, std::size_t rank);

}  // namespace hotsoak
