#pragma once

#include <span>

#include "judge/node.hpp"

namespace hotsoak {

/// A transfer that fails is not the fault of the device that happened to measure it. This moves
/// each such finding to the end that is to blame, or else to the link.
void place_link_findings(const Node& node, std::span<Finding> findings);

/// Ends the message about an end that is blamed for failing with these hosts.
std::string common_end_text(std::vector<std::string> partner_hosts);

}  // namespace hotsoak
