#pragma once

#include <filesystem>

namespace hotsoak {

/// Starts this very program even if its file has since been replaced.
std::filesystem::path own_executable();

/// A folder of this installation, such as `lib/hotsoak`, found from the executable's place.
std::filesystem::path installed_folder(const std::filesystem::path& relative);

}  // namespace hotsoak
