#pragma once

#include "compat/torch_hammer/benchmarks.hpp"

/// The sizes of `--stress-test`.
namespace hotsoak::compat::hammer {

/// That of the poorest, so that all the devices run like cases.
Bytes available_memory(std::span<const DeviceInfo> devices);

/// By the names of flags; none for melt.
Fields stress_sizes(const Task& task, Bytes available);

}  // namespace hotsoak::compat::hammer
