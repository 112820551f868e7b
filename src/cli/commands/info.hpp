#pragma once

#include "plan/request.hpp"

namespace hotsoak {

/// `hotsoak info`: tables, or JSON to the place that `json` names. Returns the exit code.
int show_info(const GivenOptions& flags);

}  // namespace hotsoak
