#pragma once

#include <string>
#include <vector>

namespace hotsoak {

/// A package holds the CUDA plugins once for each toolkit, in folders such as `cuda12`. These are
/// all such names.
std::vector<std::string> cuda_toolkits();

/// Those to try on this node, the best first. It loads the driver's library, but starts no GPU.
/// `HOTSOAK_CUDA=12` or `13` chooses one; any other value throws Unavailable.
std::vector<std::string> cuda_toolkits_to_try();

}  // namespace hotsoak
