#pragma once

#include <memory>

#include "device/device.hpp"
#include "model/plan.hpp"

namespace hotsoak::links {

/// Words of the host's memory on one NUMA node.
struct HostMemory {
  View on_host;
  /// The same words at the device's address for them. Equal to `on_host` if they are not pinned.
  View for_device;
  /// Whether the kernel has said that every page is on that node.
  bool confirmed = false;
  std::shared_ptr<void> owner{};
};

/// Allocates memory on a NUMA node, and pins it if asked. Ends the case as `not_run` if any page
/// lands on another node.
HostMemory place_on_host(Device& device, const DeviceInfo& info, Bytes size, int node, bool pinned);

}  // namespace hotsoak::links
