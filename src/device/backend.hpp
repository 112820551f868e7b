#pragma once

#include <memory>
#include <string_view>

#include "core/plan.hpp"
#include "device/device.hpp"

namespace hotsoak {

/// What a compute plugin offers.
struct Backend {
  std::unique_ptr<Device> (*open)(const DeviceInfo& device);
};

/// Loads the plugin of that name. Throws Unavailable with the loader's reason.
const Backend& load_backend(std::string_view name);

}  // namespace hotsoak
