#pragma once

#include "device/device.hpp"
#include "run/worker/supervisor_connection.hpp"

namespace hotsoak {

/// For a wrong answer on a CPU that names no core. Screens the cores at once, while they are still
/// hot, and adds to the record the one that errs, or else those that took part.
void look_for_bad_core(const message::Assign& assignment, Device& device,
                       const SupervisorConnection& supervisor, Record& record);

}  // namespace hotsoak
