#pragma once

#include <span>
#include <string>

#include "plan/request.hpp"

namespace hotsoak {

/// `check`, `run` and `health`. `left_out` says what was already taken from the request, and why.
/// `retest_path` is that of `--retest`, or empty. Returns the exit code.
int run_request(Request request, std::span<const std::string> left_out,
                const std::string& retest_path);

}  // namespace hotsoak
