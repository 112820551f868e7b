#include "device/cuda_toolkits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "platform/environment.hpp"
#include "platform/pci_bus.hpp"
#include "platform/shared_library.hpp"

namespace hotsoak {
namespace {

/// The library is asked, not the kernel module, since cuda-compat lets an old module run a new
/// CUDA.
bool driver_predates_cuda_13() {
  const SharedLibrary driver("libcuda.so.1");
  const auto get_version = driver.find<int(int*)>("cuDriverGetVersion");
  int version = 0;
  return get_version != nullptr && get_version(&version) == 0 && version < 13000;
}

/// CUDA 13 has no code for the V100. Its chip has the PCI ids from 0x1d80 to 0x1dff.
bool has_volta_gpu(const SystemFiles& files) {
  return std::ranges::any_of(pci_addresses(files), [&](const std::string& address) {
    const std::string id = pci_id(files, address);
    return id >= "10de:1d80" && id <= "10de:1dff";
  });
}

}  // namespace

std::vector<std::string> cuda_toolkits() { return {"cuda13", "cuda12"}; }

std::vector<std::string> cuda_toolkits_to_try() {
  std::vector<std::string> toolkits = cuda_toolkits();
  if (const std::string major = environment_variable("HOTSOAK_CUDA").value_or(""); !major.empty()) {
    if (std::ranges::count(toolkits, "cuda" + major) == 0)
      throw Unavailable(fmt::format("HOTSOAK_CUDA is '{}'; set it to 12 or 13", major));
    return {"cuda" + major};
  }
  if (driver_predates_cuda_13() || has_volta_gpu(SystemFiles())) std::ranges::reverse(toolkits);
  return toolkits;
}

}  // namespace hotsoak
