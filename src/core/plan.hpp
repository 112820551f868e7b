#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/fields.hpp"
#include "core/outcome.hpp"

namespace hotsoak {

/// Why a device, though granted, cannot be used, and the outcome that its cases get.
struct Fault {
  Outcome outcome = Outcome::unhealthy;
  std::string reason;
};

/// A device as discovery found it.
struct DeviceInfo {
  /// `cpu`, `cuda:0`.
  std::string name;
  /// The plugin that drives it.
  std::string backend{};
  std::string model{};
  /// Threads on a CPU, multiprocessors on a GPU.
  std::size_t cores = 0;
  Bytes memory{};
  Bytes free_memory{};
  /// The last-level caches of those cores, together.
  Bytes cache{};
  /// The CPUs that its worker runs on.
  CpuList cpus{};
  /// Types that this hardware has no arithmetic for.
  std::vector<std::string> missing_types{};
  /// `uuid`, `pci_address`, `serial` and the like, where known.
  Fields identity{};
  std::optional<Fault> fault{};

  [[nodiscard]] bool is_gpu() const { return name != "cpu"; }
};

/// A case stops at `max_samples`. Otherwise, once it has both minimums, it stops when its median is
/// stable or `max_time` is up.
struct StopRule {
  std::size_t warmup_samples = 1;
  std::size_t min_samples = 10;
  std::optional<std::size_t> max_samples{};
  Seconds min_time{1};
  Seconds max_time{5};
  /// Stable means that the 95% interval lies within this share of the median.
  double stable_within = 0.01;
};

/// One workload on one device with every parameter resolved.
struct Case {
  std::size_t id = 0;
  /// Cases of one step start together, each on its own device; steps run in order.
  std::size_t step = 0;
  std::string workload{};
  std::string device{};
  Fields params{};
  /// What tells this case from others of its type, for people: `1x2048x2048x2048`.
  std::string label{};
  std::uint64_t seed = 0;
  /// Counted from 1.
  std::size_t repeat = 1;
  StopRule stop{};
  /// Idle time from the start of its step. Only cases with the same delay wait for each other.
  Seconds delay{};
  /// The longest silence from its worker, beyond what the size of the work explains.
  Seconds timeout{60};
  /// The fault to plant, if any.
  std::string inject{};
};

struct Plan {
  std::string run_id;
  std::string host{};
  /// UTC, ISO 8601.
  std::string started{};
  std::string command{};
  /// The options that apply to the whole run.
  Fields settings{};
  std::vector<DeviceInfo> devices{};
  std::vector<Case> cases{};
  /// What cannot apply to this machine, and why.
  std::vector<std::string> left_out{};
  /// What the reader of the verdict should know, such as that no GPU was tested.
  std::vector<std::string> notes{};

  [[nodiscard]] const DeviceInfo& device(std::string_view name) const;
};

}  // namespace hotsoak
