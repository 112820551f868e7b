#pragma once

#include <optional>

#include "judge/fleet/fleet.hpp"

/// `report --baseline` for results that have no evidence to judge again.
namespace hotsoak::fleet {

/// Both are in the unit of the rate. They throw InputError if the baseline's rate has a unit that
/// the result lacks.
std::optional<Reference> baseline_for_test(const Baseline& baseline, const Test& test,
                                           const Policy& policy);
std::optional<Reference> baseline_for_result(const Baseline& baseline, const DeviceInfo& device,
                                             const Record& result, const Policy& policy);

/// Replaces what the row states about its speed, unless it `stays_slow`. `granted` is Speed's.
void compare_row(const Reference& reference, bool stays_slow, double granted, Fleet& fleet,
                 Measurement& row);

}  // namespace hotsoak::fleet
