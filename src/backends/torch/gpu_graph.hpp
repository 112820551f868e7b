#pragma once

#include "backends/torch/torch_device.hpp"

namespace hotsoak::aten {

/// On a CUDA or ROCm GPU, records the work as a graph, which the host then launches with one call.
/// The work is run once first. The details say whether it is `launched_as` a graph, and if not,
/// why.
Kernel as_graph(const TorchDevice& device, const std::function<void()>& work);

}  // namespace hotsoak::aten
