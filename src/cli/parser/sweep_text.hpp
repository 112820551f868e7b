#pragma once

#include <string>
#include <vector>

#include "base/options.hpp"

namespace hotsoak {

/// Expands a workload's flag into the values to sweep. `8,32,128` is a list. `1MiB..64MiB` is a
/// range, which doubles from its first value and always includes its last. Throws InputError.
std::vector<std::string> sweep_of(const Option& option, const std::string& text);

}  // namespace hotsoak
