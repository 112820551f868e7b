#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/plan.hpp"
#include "plan/gpus.hpp"
#include "plan/request.hpp"

namespace hotsoak {

inline constexpr const char* no_gpu_note = "no GPU tested";

struct Selection {
  std::vector<DeviceInfo> devices;
  /// For the Plan's notes.
  std::vector<std::string> notes{};
  /// Whether the CPU came in just for the workloads that need it.
  bool cpu_only_where_needed = false;
};

/// Finds the devices that a request means. Throws InputError for a name that means nothing, and
/// Unavailable where a GPU is meant and cannot be had: a CPU never stands in for one.
Selection select_devices(const Request& request);

/// The same, calling `find_gpus` if any GPU is meant.
Selection select_devices(const Request& request, const std::function<GpuInventory()>& find_gpus);

}  // namespace hotsoak
