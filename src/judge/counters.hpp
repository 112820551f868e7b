#pragma once

#include "judge/node.hpp"

namespace hotsoak {

/// The threshold of a rule that tests a counter of errors.
inline constexpr Threshold allowed_count{.name = "limit",
                                         .help = "How many a device may count during one case"};

/// Adds a finding if the counter rose by more than the rule allows. `what` is a plural noun.
void test_counter(const Rule& rule, const std::string& counter, std::string_view what,
                  const NodeReadings& readings, Findings& findings);

}  // namespace hotsoak
