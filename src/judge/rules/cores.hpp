#pragma once

#include "judge/rule.hpp"

namespace hotsoak {

extern const Rule cpu_offline;

}  // namespace hotsoak
