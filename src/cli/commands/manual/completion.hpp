#pragma once

#include <span>
#include <string>

namespace hotsoak {

/// The script for the one shell that `operands` names. It holds all that it offers, and starts no
/// program. Throws InputError.
std::string completion_script(std::span<const std::string> operands);

}  // namespace hotsoak
