#pragma once

#include "plan/request.hpp"

namespace hotsoak {

/// Says what GPUs and libraries there are and whether they work, by running a tiny case through
/// each library on each device. Exits as a run does; with no usable GPU, inconclusive.
int run_doctor(const GivenOptions& flags);

}  // namespace hotsoak
