#pragma once

#include "plan/devices.hpp"
#include "platform/launcher.hpp"

namespace hotsoak {

/// What the ranks of a host are known to have been granted alike. Only that can be divided: to
/// divide again what a launcher has divided would leave devices untested.
struct InCommon {
  bool gpus = false;
  bool cpus = false;
};

InCommon find_in_common(const Selection& selection, const Fields& settings);

/// This rank's part of the devices, so that its host's ranks test each once. It may be none.
Selection share_of(const Selection& whole, const Launch& launch, InCommon in_common);

}  // namespace hotsoak
