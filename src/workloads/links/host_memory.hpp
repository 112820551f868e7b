#pragma once

#include <memory>

#include "device/device.hpp"
#include "model/plan.hpp"

namespace hotsoak::links {

/// Words of the host's memory on one NUMA node.
struct HostMemory {
  View on_host;
  /// As the device addresses them. The same if they are not pinned.
  View for_device;
  /// Whether the kernel has said that every page is on that node.
  bool confirmed = false;
  std::shared_ptr<void> owner{};
};

/// Binds, touches, pins if asked to, and then looks where the pages are. Ends the case as `not_run`
/// if any is elsewhere.
HostMemory place_on_host(Device& device, const DeviceInfo& info, Bytes size, int node, bool pinned);

}  // namespace hotsoak::links
