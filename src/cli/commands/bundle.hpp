#pragma once

#include <span>
#include <string>

#include "base/options.hpp"
#include "plan/request.hpp"

namespace hotsoak {

std::span<const Option> bundle_options();

/// `bundle`. Returns the exit code.
int make_bundle(std::span<const std::string> paths, const GivenOptions& flags);

}  // namespace hotsoak
