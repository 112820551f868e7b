#pragma once

#include <string>

#include "base/utc.hpp"
#include "model/finding.hpp"

namespace hotsoak {

/// An operator's word that something was done about a host's faults.
struct Repair {
  std::string host;
  UtcTime time{};
  std::string note{};
  /// The name, serial or PCI address of the one part that was repaired. Empty for the whole host.
  std::string device{};

  [[nodiscard]] bool is_about(const Subject& part) const;
};

}  // namespace hotsoak
