#pragma once

#include "judge/rule.hpp"

namespace hotsoak {

extern const Rule gpu_lost;
extern const Rule gpu_not_started;
extern const Rule device_failed;
extern const Rule case_warning;
extern const Rule case_unsettled;

/// The rule for a result that states this outcome and no code.
const Rule& rule_for(Outcome outcome);

}  // namespace hotsoak
