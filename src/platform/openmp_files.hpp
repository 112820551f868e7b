#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace hotsoak {

/// What LLVM's or Intel's OpenMP may create in this process as the back end starts. It needs the
/// file no longer, but removes it only at an orderly exit. Throws Unavailable if there is no room
/// for it, of which OpenMP would die as if the hardware were at fault.
std::vector<std::filesystem::path> openmp_files(std::string_view backend);

}  // namespace hotsoak
