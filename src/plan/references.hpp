#pragma once

#include "model/plan.hpp"

/// Resolves the files that say what to expect into the Plan, so that judging needs no file.
namespace hotsoak {

/// Gives each case its peak, and its reference from `--baseline` or else from the built-in table.
/// Throws InputError for a baseline that cannot be read.
/// Where ranks share the host, another rank may have the devices that the baseline is for.
void add_references(Plan& plan, bool shares_host = false);

void add_score_terms(Plan& plan);

}  // namespace hotsoak
