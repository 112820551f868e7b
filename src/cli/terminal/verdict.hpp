#pragma once

#include <string>

#include "cli/terminal/terminal.hpp"
#include "results/write/writers.hpp"

namespace hotsoak {

/// The end of a run's summary: what was covered, the score, the verdict, and what to do about each
/// part at fault.
std::string verdict_text(const RunResult& result, Style style);

/// Only the last two.
std::string verdict_and_actions(const RunResult& result, Style style);

/// What follows the verdict on its line.
std::string tally_text(const RunResult& result);

/// `PASS: ` or the like, and then the rest.
std::string verdict_line(Verdict verdict, const std::string& rest, Style style);

}  // namespace hotsoak
