#pragma once

#include "judge/rule.hpp"

namespace hotsoak {

extern const Rule fabric_down;

}  // namespace hotsoak
