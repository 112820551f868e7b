#pragma once

#include "judge/rule.hpp"

namespace hotsoak {

extern const Rule port_differs;
extern const Rule port_down;
extern const Rule port_slow;

/// For a port that is down before any load.
const Rule& rule_for_port_down(const Node& node, const Policy& policy);

}  // namespace hotsoak
