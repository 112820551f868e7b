#pragma once

#include <map>
#include <set>
#include <string>

#include "model/telemetry.hpp"

namespace hotsoak {

/// Adds to what a case's own GPU showed the errors, slowdowns and heat of its partners. Returns the
/// partner that showed the gravest trouble; empty if none showed more than the case's own GPU.
/// `short_of_nvlinks` names those that lack links, the case's own GPU by the empty name. If the
/// returned partner is among them, its links take the place of the others.
std::string add_partners_sensors(const std::map<std::string, Telemetry>& partners, Telemetry& seen,
                                 const std::set<std::string>& short_of_nvlinks = {});

}  // namespace hotsoak
