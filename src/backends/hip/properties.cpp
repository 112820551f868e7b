// What HIP says of its driver and its GPUs.

#include <fmt/format.h>
#include <hip/hip_version.h>

#include <algorithm>
#include <array>

#include "backends/gpu/vendor.hpp"
#include "base/text.hpp"
#include "vendor/libraries.hpp"

namespace hotsoak::gpu {
namespace {

/// The MI300 and later have 256 MiB of Infinity Cache behind each die's 4 MiB. HIP reports only the
/// latter, and an array that was sized by it would measure the cache.
Bytes last_cache(std::string_view target, Bytes second_level) {
  if (target == "gfx90a") return second_level;
  return std::min(mebibytes(256), Bytes{64 * second_level.count});
}

}  // namespace

std::string runtime_release() {
  return fmt::format("HIP {}.{}", HIP_VERSION_MAJOR, HIP_VERSION_MINOR);
}

DriverReport driver_report(Status counting) {
  if (counting == hipSuccess) return {.state = DriverState::working};
  return {.state =
              counting == hipErrorNoDevice ? DriverState::sees_no_device : DriverState::failing};
}

DeviceInfo gpu_numbered(int ordinal) {
  return {.name = fmt::format("rocm:{}", ordinal), .backend = "hip"};
}

void add_vendor_facts(int ordinal, const DeviceProperties& properties, DeviceInfo& gpu) {
  // Unlike the properties, this has the function, which tells the partitions of a GPU apart.
  std::array<char, 64> address{};
  GPU_CALL(DeviceGetPCIBusId, address.data(), int{address.size() - 1}, ordinal);
  // `gfx942:sramecc+:xnack-`
  const std::string target = split(std::data(properties.gcnArchName), ':').front();
  gpu.identity = {{"pci_address", lower_case(address.data())}, {"gfx_target", target}};
  // Not every release calls it integrated.
  if (gpu.model.find("MI300A") != std::string::npos) gpu.identity.set("shares_host_memory", true);
  if (std::ranges::count(split(HOTSOAK_HIP_TARGETS, ','), target) == 0) {
    // Our kernels are for the 64 lanes and the matrix units of Instinct GPUs.
    gpu.backend = "torch";
    gpu.missing_types = {"tf32", "fp8", "int8", "fp4"};
    return;
  }
  gpu.cache = last_cache(target, gpu.cache);
  // hipBLASLt emulates tf32 on gfx950.
  if (target != "gfx942") gpu.missing_types.emplace_back("tf32");
  if (target == "gfx90a") gpu.missing_types.emplace_back("fp8");
  if (target != "gfx950" || !fp4_scaling) gpu.missing_types.emplace_back("fp4");
}

bool is_same_gpu(const DeviceInfo& listed, const DeviceInfo& planned) {
  // A partition is planned under the address of its whole GPU.
  const char* key = planned.identity.has("partition_address") ? "partition_address" : "pci_address";
  return listed.id().pci_address == planned.identity.text_or_empty(key);
}

}  // namespace hotsoak::gpu
