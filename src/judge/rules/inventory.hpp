#pragma once

#include "judge/rule.hpp"

namespace hotsoak::fleet {

extern const Rule inventory_differs;

}  // namespace hotsoak::fleet
