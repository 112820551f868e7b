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

/// Why the back end, as it is installed, does not load, or `for_gpu` can drive none; empty if it
/// can. A child process loads it, so that this one stays small.
std::string backend_obstacle(const std::string& name, bool for_gpu);

/// That child's main function.
void report_backend_obstacle();

}  // namespace hotsoak
