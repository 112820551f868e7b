#include "model/repair.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace hotsoak {

bool Repair::is_about(const Subject& part) const {
  const std::string wanted = lower_case(device);
  return wanted.empty() ||
         std::ranges::any_of(std::array{part.device, part.serial, part.uuid, part.pci_address},
                             [&](const std::string& own) { return lower_case(own) == wanted; });
}

}  // namespace hotsoak
