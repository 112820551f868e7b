#pragma once

#include "model/plan.hpp"
#include "platform/launcher.hpp"

namespace hotsoak {

/// Replaces `{host}`, `{rank}` and `{job}` in the names of the Plan's outputs. A file whose name
/// all the ranks have in common is left to rank 0 if that reports for them, and otherwise noted.
void name_outputs(const Launch& launch, Plan& plan);

}  // namespace hotsoak
