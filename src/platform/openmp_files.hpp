#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace hotsoak {

/// The files that LLVM's or Intel's OpenMP may create when the back end starts. OpenMP needs them
/// only then, but removes them only at a normal exit. Throws Unavailable if their folder is full,
/// since OpenMP would then crash, and that would look like a hardware fault.
std::vector<std::filesystem::path> openmp_files(std::string_view backend);

}  // namespace hotsoak
