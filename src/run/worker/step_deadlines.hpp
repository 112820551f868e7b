#pragma once

#include "workloads/workload.hpp"

namespace hotsoak {

/// How long each step of a case may run without a heartbeat, in addition to the case's timeout.
/// Larger cases get more time.
class StepDeadlines {
 public:
  /// `rounds` is how many times a sample's work is done.
  StepDeadlines(const Workload& workload, const Case& planned, const DeviceInfo& device,
                std::size_t rounds);

  [[nodiscard]] Seconds preparing() const { return planning_ + paging_ + 4 * slowest_launch_; }
  [[nodiscard]] Seconds verifying(std::size_t launches) const {
    return first_launch_ + paging_ + static_cast<double>(launches) * slowest_launch_;
  }
  /// `sample` is the wall time of one sample.
  [[nodiscard]] Seconds sampling(Seconds sample) const {
    return 10 * rounds_ * sample + duty_cycle_.burst + duty_cycle_.idle;
  }
  [[nodiscard]] Seconds concluding(Seconds sample) const {
    return planning_ + 4 * sampling(sample);
  }

 private:
  Seconds planning_;
  Seconds first_launch_;
  Seconds paging_;
  Seconds slowest_launch_;
  DutyCycle duty_cycle_;
  double rounds_;
};

/// What opening the device may take beyond the timeout. LibTorch is gigabytes of libraries, perhaps
/// on a slow shared file system.
inline Seconds time_to_open(const DeviceInfo& device) {
  return Seconds(device.backend == "torch" ? 300 : 0);
}

}  // namespace hotsoak
