#pragma once

#include <vector>

#include "judge/node.hpp"

namespace hotsoak {

extern const Rule inject_caught;

/// Whether `--inject` can cause this rule's failure. It cannot heat a GPU or raise an error count.
bool can_be_injected(const Rule& rule);

/// Makes a finding say that a planted fault was caught, and blame nothing.
void mark_as_injected(Finding& finding);

/// Does that to the failures of a node's injected cases, and adds a finding for each planted fault
/// that went unseen.
void account_for_injection(const Node& node, const Policy& policy, std::vector<Finding>& found);

}  // namespace hotsoak
