#pragma once

#include <span>

#include "model/finding.hpp"

namespace hotsoak {

/// Gives a symptom the action and advice of its likely cause, so that every output names the same
/// one. A wrong answer, a hang or slowness is a symptom if the part's sensors showed a fault in the
/// same case. So is any failed case of a GPU that was lost.
void adopt_remedies_of_causes(std::span<Finding> findings);

void adopt_remedy(const Finding& cause, Finding& symptom);

}  // namespace hotsoak
