#pragma once

#include <span>
#include <string>

#include "plan/request.hpp"

namespace hotsoak {

/// `check` and `run`. `left_out` says what was already taken from the request, and why. Returns the
/// exit code.
int run_request(const Request& request, std::span<const std::string> left_out);

}  // namespace hotsoak
