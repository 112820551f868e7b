#pragma once

#include <span>
#include <vector>

#include "model/evidence.hpp"
#include "model/judgement.hpp"

namespace hotsoak {

/// Applies every rule to one run. It is a pure function, so a run and a later report on its journal
/// agree. A case with no record is `not_run`, and a run that has not finished is no pass.
Judgement judge(const Evidence& evidence, const Policy& policy);

/// The same for the cases of the latest records alone, so that a run can show each as it ends.
/// It gives no coverage and no score.
Judgement judge_latest(const Evidence& evidence, const Policy& policy, std::size_t first_record,
                       std::size_t first_window);

/// What the judge finds before the first case starts.
std::vector<Finding> findings_before_load(const Plan& plan, const Inventory& system);

}  // namespace hotsoak
