#pragma once

#include <vector>

#include "backends/cpu/cpu_device.hpp"

namespace hotsoak::cpu {

/// Runs a half-type problem through a library that has only fp32. The conversions are part of every
/// launch, and so of its time.
class Widening {
 public:
  explicit Widening(CpuDevice& device) : device_(&device) {}

  /// The fp32 array to give the library in place of `half`.
  View input(View half);
  View output(View half);
  [[nodiscard]] Kernel around(Kernel wide) const;

 private:
  View twin_of(View half);

  CpuDevice* device_;
  std::vector<Buffer> buffers_;
  std::vector<problem::Copy> before_;
  std::vector<problem::Copy> after_;
};

/// Converts between a half type and fp32, in either direction.
Kernel prepare_conversion(CpuDevice& device, const problem::Copy& given);

}  // namespace hotsoak::cpu
