#pragma once

#include "judge/rule.hpp"

namespace hotsoak {

extern const Rule port_differs;

}  // namespace hotsoak
