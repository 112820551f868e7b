#pragma once

#include "judge/rule.hpp"

namespace hotsoak {

extern const Rule heat_critical;
extern const Rule heat_high;

}  // namespace hotsoak
