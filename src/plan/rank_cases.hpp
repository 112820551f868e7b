#pragma once

#include "model/plan.hpp"
#include "platform/launcher.hpp"

namespace hotsoak {

/// Moves the cases that span ranks to the end, in one worker, because a rank can join the others
/// only once. Only rank 0 keeps them in its Plan. There, a case with `pairs` becomes one case for
/// each pair.
void set_ranks_cases_apart(const Launch& launch, Plan& plan);

}  // namespace hotsoak
