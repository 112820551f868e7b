#pragma once

#include "judge/rule.hpp"

namespace hotsoak {

extern const Rule xid_hardware;

}  // namespace hotsoak
