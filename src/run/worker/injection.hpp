#pragma once

#include <string>

#include "device/device.hpp"
#include "model/plan.hpp"

namespace hotsoak {

/// The faults of `--inject`, each planted where a real one would strike.
class Injection {
 public:
  /// A case with a `faulty_rank` plants its own fault, in that rank alone.
  Injection(const Case& planned, Device& device)
      : fault_(planned.params.has("faulty_rank") ? "" : planned.inject), device_(&device) {}

  /// Plants `nan` before the check against an independent answer. Also plants `wrong` there if the
  /// job has no digests.
  void after_first_result(View output, bool is_digested) const;
  /// Plants `wrong`, `hang` or `crash` between a sample and its digest.
  void after_sample(View output) const;
  /// `slow`: how many times a sample's work is done while it is counted once.
  [[nodiscard]] std::size_t slowdown() const { return fault_ == "slow" ? 4 : 1; }

 private:
  std::string fault_;
  Device* device_;
};

}  // namespace hotsoak
