#pragma once

#include "judge/rule.hpp"

namespace hotsoak {

extern const Rule port_differs;
extern const Rule port_down;
extern const Rule port_slow;

}  // namespace hotsoak
