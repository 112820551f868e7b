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
  /// Set if its library comes in builds for other GPUs and drivers, or for none.
  bool (*can_drive_gpu)() = nullptr;
  /// Optional. Throws Unavailable if the library that was loaded is of another release.
  void (*require_release)() = nullptr;
};

/// Loads the plugin of that name. Throws Unavailable with the loader's reason.
const Backend& load_backend(std::string_view name);

}  // namespace hotsoak
