#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace hotsoak {

/// Reads why clocks are held down from amdgpu's binary `gpu_metrics` table, in NVML's terms.
class AmdThrottling {
 public:
  /// Returns nothing if this version of the table has no throttle reasons. A version that has
  /// counters also returns nothing on the first read.
  std::optional<std::set<std::string>> read(const std::filesystem::path& table);

 private:
  std::vector<std::uint32_t> residencies_;
};

}  // namespace hotsoak
