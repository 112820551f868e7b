#pragma once

#include "model/plan.hpp"
#include "platform/launcher.hpp"

namespace hotsoak {

/// A rank can join the others only once, so the cases that span ranks go last, in one worker. Only
/// rank 0 keeps them in its Plan, where one with `pairs` becomes a case for each pair.
void set_ranks_cases_apart(const Launch& launch, Plan& plan);

}  // namespace hotsoak
