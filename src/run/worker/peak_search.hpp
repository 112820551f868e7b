#pragma once

#include "device/device.hpp"
#include "run/worker/supervisor_connection.hpp"

namespace hotsoak {

/// Measures a case that has `find_peak`. It tries many shapes briefly, then the best few for
/// longer. It then measures the winner again under the case's own stop rule, so that a lucky trial
/// cannot inflate the result. Every trial is verified, and a fault in any of them becomes the
/// Record.
Record find_peak(const message::Assign& assignment, Device& device,
                 const SupervisorConnection& supervisor);

}  // namespace hotsoak
