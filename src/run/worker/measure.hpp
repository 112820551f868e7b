#pragma once

#include "device/communicator.hpp"
#include "device/device.hpp"
#include "run/worker/link.hpp"

namespace hotsoak {

/// The one measuring loop: sets a case up, verifies it, and samples it until its stop rule is met.
/// Whatever goes wrong short of death is in the Record, and then there is no rate.
Record measure(const message::Assign& assignment, Device& device, const Link& link);
/// The same as the leader of a team.
Record measure(const message::Assign& assignment, Device& device, const Link& link,
               Communicator& team);

/// Gives the Record the outcome that the exception being handled stands for.
void record_current_exception(Record& record);

}  // namespace hotsoak
