#pragma once

#include "judge/rule.hpp"

namespace hotsoak {

extern const Rule driver_silent;

}  // namespace hotsoak
