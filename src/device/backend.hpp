#pragma once

#include <memory>
#include <string_view>

#include "device/device.hpp"
#include "model/gpu_survey.hpp"

namespace hotsoak {

/// What a compute plugin offers.
struct Backend {
  std::unique_ptr<Device> (*open)(const DeviceInfo& device);
  /// Finds the back end's GPUs. A broken driver can make it hang.
  DriverReport (*discover)() = nullptr;
};

/// Loads the plugin of that name. Throws Unavailable with the loader's reason.
const Backend& load_backend(std::string_view name);

}  // namespace hotsoak
