#pragma once

#include <string>
#include <vector>

#include "model/judgement.hpp"

namespace hotsoak {

/// All the faults of one device, link or other part, for the terminal and the JSON's `actions`.
struct PartAtFault {
  /// `cuda:3`, `the link cuda:0-cuda:1`.
  std::string name;
  const Finding* worst = nullptr;
  /// The worst fault's case and reason.
  std::string problem{};
  /// In how many results.
  std::size_t failures = 0;
};

/// The worst first. A fault that was injected blames no part. `host` is the run's.
std::vector<PartAtFault> parts_at_fault(const Judgement& judgement, const std::string& host);

}  // namespace hotsoak
