#pragma once

#include <string>

#include "cli/terminal/terminal.hpp"
#include "results/write/writers.hpp"

namespace hotsoak {

/// Whether the device computed in another type than the case's.
bool is_widened(const CaseResult& result);

/// Whether the result is of a GPU's own case, and so has a cell in the grid.
bool is_in_grid(const Plan& plan, const CaseResult& result);

/// The results whose figures the grid does not show one by one.
std::vector<CaseResult> results_beyond_grid(const RunResult& result);

/// A column for each GPU and a row for each test. The last rows have each GPU's power, temperature
/// and verdict, and a health check has only those.
std::string grid_text(const RunResult& result, Style style);

}  // namespace hotsoak
