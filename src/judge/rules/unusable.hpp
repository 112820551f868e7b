#pragma once

#include "judge/rule.hpp"

namespace hotsoak {

extern const Rule pci_lost;

}  // namespace hotsoak
