#pragma once

#include <string>

#include "cli/terminal/terminal.hpp"
#include "results/write/writers.hpp"

namespace hotsoak {

/// The end of a run's summary: how speed was judged, the score, the verdict, and what to do about
/// each device at fault.
std::string verdict_text(const RunResult& result, Style style);

}  // namespace hotsoak
