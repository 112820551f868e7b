#pragma once

#include <string>
#include <vector>

#include "model/plan.hpp"
#include "plan/request.hpp"

namespace hotsoak {

inline constexpr std::size_t most_cases = 20000;

/// One combination of an entry's values.
struct Variant {
  Fields params;
  std::string label;
};

/// Every combination of the `given` values, the last option varying fastest, with the device's
/// defaults for the rest. Throws InputError for any that is invalid, or that was given a size
/// which does not fit in the device's free memory.
std::vector<Variant> expand(const Entry& entry, const GivenOptions& given,
                            const DeviceInfo& device);

/// Throws InputError above most_cases.
void require_few_enough(double cases);

}  // namespace hotsoak
