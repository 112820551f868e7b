#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/judgement.hpp"

/// How much a verdict proves, in words.
namespace hotsoak {

/// A line for each group of devices that were covered alike.
std::string coverage_text(std::span<const Coverage> coverage);

/// What a pass leaves open, for the verdict's own line: `speed not judged in 3 of 40 cases`.
std::vector<std::string> limits_of(const Judgement& judgement);

}  // namespace hotsoak
