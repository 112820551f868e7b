#pragma once

#include <vector>

#include "model/plan.hpp"
#include "plan/devices.hpp"
#include "plan/request.hpp"

namespace hotsoak {

/// Cases that start together.
using Step = std::vector<Case>;

/// Orders the cases: first the GPUs' steps, then the CPU's, and last those that load the whole
/// node. The CPU runs apart because driving a GPU takes one of its cores. Cases that do not apply
/// go to the Plan's `left_out`.
std::vector<Step> make_steps(const Request& request, const Selection& selection, Plan& plan);

}  // namespace hotsoak
