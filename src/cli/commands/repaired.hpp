#pragma once

#include <span>
#include <string>

#include "base/options.hpp"
#include "plan/request.hpp"

namespace hotsoak {

std::span<const Option> repaired_options();

/// `repaired`. Each of `hosts` may be a Slurm host list. Returns the exit code.
int record_repair(std::span<const std::string> hosts, const GivenOptions& flags);

}  // namespace hotsoak
