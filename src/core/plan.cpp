#include "core/plan.hpp"

#include <algorithm>
#include <stdexcept>

namespace hotsoak {

const DeviceInfo& Plan::device(std::string_view name) const {
  const auto found = std::ranges::find(devices, name, &DeviceInfo::name);
  if (found == devices.end()) throw std::out_of_range("no device named " + std::string(name));
  return *found;
}

}  // namespace hotsoak
