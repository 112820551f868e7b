#pragma once

#include "judge/rule.hpp"

namespace hotsoak {

extern const Rule pcie_errors;
extern const Rule pcie_fatal;

}  // namespace hotsoak
