#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/options.hpp"
#include "plan/request.hpp"

/// `report` and `baseline`, which work on stored results. Each returns the exit code.
namespace hotsoak {

std::span<const Option> report_options();
std::span<const Option> baseline_options();

/// `old_paths` are those of `--compare`.
int run_report(std::span<const std::string> paths, std::span<const std::string> old_paths,
               const GivenOptions& flags);

int make_baseline(std::span<const std::string> paths, const GivenOptions& flags);

}  // namespace hotsoak
