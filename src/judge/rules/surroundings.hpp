#pragma once

#include "judge/rule.hpp"

namespace hotsoak {

extern const Rule device_shared;

}  // namespace hotsoak
