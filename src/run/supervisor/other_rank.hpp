#pragma once

#include <optional>

#include "model/plan.hpp"
#include "platform/signals.hpp"

namespace hotsoak {

/// On a rank other than 0, has a worker take part in rank 0's cases. Returns the signal that cut
/// that short, if one did. Throws Unavailable if the worker dies or falls silent.
std::optional<int> serve_rank_zero(const Plan& plan, Seconds timeout, SignalQueue& interrupts);

}  // namespace hotsoak
