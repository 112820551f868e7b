#pragma once

#include <string>
#include <vector>

#include "base/options.hpp"

namespace hotsoak {

/// The values that a workload's flag sweeps: `8,32,128`, or `1MiB..64MiB`, which doubles from the
/// first and ends with the last. Throws InputError.
std::vector<std::string> sweep_of(const Option& option, const std::string& text);

}  // namespace hotsoak
