#pragma once

#include "judge/history/history.hpp"

namespace hotsoak::fleet {

/// How a part is getting worse, the gravest first. `visits` are in the order of time.
std::vector<Trend> trends_in(const Fleet& fleet, std::span<const Visit> visits);

}  // namespace hotsoak::fleet
