#pragma once

#include "model/plan.hpp"
#include "platform/launcher.hpp"

namespace hotsoak {

/// Replaces `{host}`, `{rank}` and `{job}` in the names of the Plan's outputs. If all ranks would
/// write the same file, only rank 0 does when it reports for them all. Otherwise the Plan gets a
/// note about it.
void name_outputs(const Launch& launch, Plan& plan);

}  // namespace hotsoak
