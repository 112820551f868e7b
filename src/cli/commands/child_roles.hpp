#pragma once

#include <span>

namespace hotsoak {

/// hotsoak starts its own program again for each child process, with a role as the first argument.
/// If `arguments` name a role, this does that role's work and returns true.
bool serve_as_child(std::span<char* const> arguments);

}  // namespace hotsoak
