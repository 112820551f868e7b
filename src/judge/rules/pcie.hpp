#pragma once

#include "judge/rule.hpp"

namespace hotsoak {

extern const Rule pcie_narrow;

}  // namespace hotsoak
