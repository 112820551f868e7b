#pragma once

#include <span>
#include <vector>

#include "judge/node.hpp"
#include "model/judgement.hpp"

/// Makes the outcomes, reasons, advice and warnings of results from the findings.
namespace hotsoak {

/// Of the findings about one case or part, the worst first, the one that gives the outcome.
const Finding* deciding_finding(std::span<const Finding* const> sorted);

/// One for each of the node's cases. `findings` are not yet merged.
std::vector<CaseResult> results_of(const Node& node, std::span<const Finding> findings);

/// Adds a result for each fault that no case shows, so that a reader of the results alone, as in a
/// CSV, reaches the same verdict. `findings` are merged, and get the ids of those results.
void add_results_without_case(const Node& node, std::span<Finding> findings,
                              std::vector<CaseResult>& results);

}  // namespace hotsoak
