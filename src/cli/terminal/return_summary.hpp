#pragma once

#include <span>
#include <string>

#include "judge/history/history.hpp"
#include "model/evidence.hpp"

namespace hotsoak {

/// The one page that goes to a vendor with a GPU. `runs` are those that had it, the oldest first.
/// `commands` reproduce its faults.
std::string return_summary(const fleet::Fleet& all, const fleet::PartHistory& part,
                           std::span<const Evidence> runs, std::span<const std::string> commands);

}  // namespace hotsoak
