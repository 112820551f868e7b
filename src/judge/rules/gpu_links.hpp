#pragma once

#include "judge/rule.hpp"

namespace hotsoak {

extern const Rule nvlink_down;

}  // namespace hotsoak
