#pragma once

#include <span>

#include "model/judgement.hpp"

namespace hotsoak {

/// `results` are in the order of the Plan's cases.
Score score_of(const Plan& plan, std::span<const CaseResult> results);

}  // namespace hotsoak
