#pragma once

#include <string>

namespace hotsoak {

/// hotsoak(1), in roff.
std::string man_page();

}  // namespace hotsoak
