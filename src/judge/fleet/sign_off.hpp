#pragma once

#include "judge/fleet/fleet.hpp"

namespace hotsoak::fleet {

/// Whether any fault could have a later run or a repair after it.
bool has_history(const Fleet& fleet);

/// Closes each fault whose part was replaced or repaired, and whose cases have passed since. Their
/// results move to `closed_measurements`. Every other fault stays, and gets its status. Devices
/// must have been compared with their peers, since that finds faults too.
void close_mended_faults(Fleet& fleet);

}  // namespace hotsoak::fleet
