#pragma once

#include "plan/devices.hpp"
#include "platform/launcher.hpp"

namespace hotsoak {

/// Which devices all ranks on a host are known to share. Only those can be divided among the ranks.
/// Dividing devices that the launcher has already divided would leave some untested.
struct SharedGrants {
  bool gpus = false;
  bool cpus = false;
};

SharedGrants find_shared_grants(const Selection& selection, const Fields& settings);

/// This rank's share of the devices, so that the host's ranks together test each device once. The
/// share may be empty.
Selection share_of(const Selection& whole, const Launch& launch, SharedGrants shared);

}  // namespace hotsoak
