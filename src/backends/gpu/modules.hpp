#pragma once

#include "backends/gpu/kernels/kernels.hpp"
#include "device/device.hpp"
#include "device/plugin.hpp"

/// What a GPU back end's modules offer. Each is loaded on need, so that a node without its
/// library can run everything else.
namespace hotsoak::gpu {

template <class Module>
const Module& module_named(std::string_view name) {
  return *static_cast<const Module*>(load_plugin(name));
}

struct ConvModule {
  /// `add_bias` is the second pass, for the algorithms that cannot add it themselves.
  Kernel (*prepare)(Device& device, Stream stream, const problem::Conv& conv,
                    const std::function<void(View)>& add_bias);
};

struct NcclModule {
  /// Every rank calls it.
  std::shared_ptr<void> (*join)(Communicator& team);
  /// `stream` is asked at each launch, since an overlap changes it.
  Kernel (*prepare)(std::shared_ptr<void> joined, std::function<Stream()> stream,
                    const problem::Collective& collective);
};

/// Rank 0 puts to and gets from rank 1.
struct NvshmemModule {
  SharedMemory (*share)(Bytes size, Communicator& team);
  Status (*copy)(Queue queue, const problem::WarpCopy& copy);
  Status (*probe)(Queue queue, const problem::Probe& probe);
};

}  // namespace hotsoak::gpu
