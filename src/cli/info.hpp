#pragma once

#include <optional>
#include <string>

#include "runner/request.hpp"

namespace hotsoak {

/// `hotsoak info`: tables, or JSON to the place named. Returns the exit code.
int show_info(const GivenOptions& flags, const std::optional<std::string>& json);

}  // namespace hotsoak
