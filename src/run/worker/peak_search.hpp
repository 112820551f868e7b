#pragma once

#include "device/device.hpp"
#include "run/worker/link.hpp"

namespace hotsoak {

/// Measures a case that has `find_peak`: many shapes briefly, the best few for longer, and the best
/// of those afresh under the case's own stop rule, so that no luck in the choice is in its figure.
/// Each is a whole verified measurement, and a fault in any is the Record.
Record find_peak(const message::Assign& assignment, Device& device, const Link& link);

}  // namespace hotsoak
