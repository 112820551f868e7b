#pragma once

#include "judge/fleet/fleet.hpp"

namespace hotsoak::fleet {

/// Adds what the rules find by comparing hosts and runs to what each run's judgement found. Gives
/// the tests their distributions, and the hosts and the fleet their findings and verdicts.
Fleet judge_fleet(Fleet fleet);

}  // namespace hotsoak::fleet
