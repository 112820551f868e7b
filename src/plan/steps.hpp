#pragma once

#include <vector>

#include "model/plan.hpp"
#include "plan/devices.hpp"
#include "plan/request.hpp"

namespace hotsoak {

/// Cases that start together.
using Step = std::vector<Case>;

/// The GPUs' steps, then the CPU's, since driving a GPU takes a core from it, and last those that
/// load the whole node. What cannot apply goes to the Plan's `left_out`.
std::vector<Step> make_steps(const Request& request, const Selection& selection, Plan& plan);

}  // namespace hotsoak
