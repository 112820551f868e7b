#pragma once

#include "judge/rule.hpp"
#include "model/plan.hpp"

namespace hotsoak {

extern const Rule run_unfinished;
extern const Rule baseline_unmatched;
extern const Rule results_incomplete;

/// The message of `run_unfinished`.
std::string unfinished_text(const Plan& plan);

}  // namespace hotsoak
