#pragma once

#include "model/plan.hpp"
#include "plan/devices.hpp"
#include "plan/request.hpp"

namespace hotsoak {

/// Resolves a request into every case that will run on the chosen devices. Throws InputError if
/// any part of it is invalid, so that nothing starts unless all of it can.
Plan make_plan(const Request& request, const Selection& selection);

/// The Plan of a run that has no devices to test. `problem` says why, if that is known.
Plan plan_without_cases(const Request& request, const std::string& problem = {});

/// A Plan with its names, settings and policy, and no more.
Plan start_plan(const Request& request);

}  // namespace hotsoak
