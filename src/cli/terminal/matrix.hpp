#pragma once

#include <span>
#include <string>

#include "cli/terminal/terminal.hpp"
#include "model/judgement.hpp"

namespace hotsoak {

/// The rates of the cases that move data, as a matrix wherever two things vary: the two ends of a
/// link, or two swept options.
std::string matrices_text(std::span<const CaseResult> results, Style style);

}  // namespace hotsoak
