#pragma once

#include "judge/fleet/fleet.hpp"

namespace hotsoak::fleet {

/// Makes findings of the outcomes that no run's judgement accounts for: those that rows state, and
/// those that the fleet's rules have marked. A failure between hosts goes to the end that is to
/// blame, or else to the link.
void add_stated_findings(Fleet& fleet, Findings& findings);

}  // namespace hotsoak::fleet
