#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

namespace hotsoak {

/// The first executable file of that name in the folders of PATH; empty if there is none.
std::filesystem::path find_on_path(const std::string& name);

std::optional<std::string> environment_variable(const char* name);

/// Has the libraries that are loaded later use this many threads, leave their placement to us, and
/// compute in the types that we ask for, whatever the user's shell says. Call it before any thread
/// is started.
void set_library_environment(std::size_t threads);

}  // namespace hotsoak
