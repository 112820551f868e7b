#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/errors.hpp"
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
  /// Whether other ranks have the rest of the host's devices.
  bool is_one_ranks_share = false;
  /// What is wrong with GPUs that are not among the devices.
  std::vector<Notice> notices{};
  std::shared_ptr<ChildProcess> driver_keeper{};
};

/// Carries the diagnosis, which says whether the node is to blame.
class NoUsableGpu : public Unavailable {
 public:
  NoUsableGpu(const std::string& problem, std::vector<Notice> notices)
      : Unavailable(problem),
        notices_(std::make_shared<const std::vector<Notice>>(std::move(notices))) {}
  [[nodiscard]] const std::vector<Notice>& notices() const { return *notices_; }

 private:
  /// Shared, so that copying the exception cannot throw.
  std::shared_ptr<const std::vector<Notice>> notices_;
};

/// The CPU, with a thread for each core that this process was granted.
DeviceInfo host_cpu();

/// Finds the devices that a request means. Throws InputError for a name that means nothing, and
/// Unavailable where a GPU is meant and cannot be had: a CPU never stands in for one.
Selection select_devices(const Request& request);

/// The same, calling `find_gpus` if any GPU is meant.
Selection select_devices(const Request& request, const std::function<GpuInventory()>& find_gpus);

}  // namespace hotsoak
