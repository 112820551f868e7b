#pragma once

#include "model/inventory.hpp"
#include "model/plan.hpp"
#include "plan/devices.hpp"
#include "plan/request.hpp"

namespace hotsoak {

/// Resolves a request into every case that will run on the chosen devices. Throws InputError if
/// any part of it is invalid, so that nothing starts unless all of it can.
Plan make_plan(const Request& request, const Selection& selection);

/// Adds what is wrong with the node before any load.
void add_findings(Command command, const Inventory& system, Plan& plan);

}  // namespace hotsoak
