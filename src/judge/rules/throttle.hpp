#pragma once

#include "model/judgement.hpp"

namespace hotsoak {

/// Whether the judge found that heat or the hardware held the device's clocks down in this case.
bool was_throttled(const CaseResult& result);

}  // namespace hotsoak
