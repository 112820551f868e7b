#pragma once

#include "run/worker/golden_output.hpp"
#include "workloads/job.hpp"

namespace hotsoak {

/// An output for each of many short launches, so that they can run back to back under one timer
/// and none hides another's error.
class OutputRing {
 public:
  /// How many outputs of the job are worth their memory. 0 if the job cannot write elsewhere.
  static std::size_t most_slots(Device& device, const Job& job);

  OutputRing(Device& device, const Job& job, std::size_t slots);

  void poison() const { device_->set_bytes(array_.view, std::byte{0xff}); }
  /// One launch into each slot.
  void launch() const;
  /// Ends the case as `wrong` unless each slot holds what the job's own output does. Later launches
  /// must then repeat that.
  void adopt();

  [[nodiscard]] GoldenOutput& golden() { return golden_; }

 private:
  [[nodiscard]] View slot(std::size_t index) const {
    return array_.view.slice(index * stride_, verified_.count);
  }

  Device* device_;
  View verified_;
  std::function<void(View)> launch_into_;
  std::size_t slots_;
  /// In elements.
  std::size_t stride_;
  Scratch array_;
  GoldenOutput golden_;
};

}  // namespace hotsoak
