#pragma once

#include <map>
#include <string>

#include "core/telemetry.hpp"

namespace hotsoak {

/// Adds to what a case's own GPU showed the errors, slowdowns and heat of its partners. Returns the
/// partner that showed the gravest trouble; empty if none showed more than the case's own GPU.
std::string add_partners_sensors(const std::map<std::string, Telemetry>& partners, Telemetry& seen);

}  // namespace hotsoak
