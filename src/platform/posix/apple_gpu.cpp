#include "platform/apple_gpu.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "model/device_id.hpp"
#include "platform/limits.hpp"
#include "platform/machine.hpp"

namespace hotsoak {
namespace {

/// 0 if the registry does not say, as in a virtual machine.
std::size_t gpu_cores_in(const std::string& registry) {
  constexpr std::string_view key = R"("gpu-core-count" = )";
  const std::size_t place = registry.find(key);
  return place == std::string::npos ? 0 : std::strtoul(&registry[place + key.size()], nullptr, 10);
}

}  // namespace

DriverReport list_apple_gpu() {
  const std::optional<std::string> chip = apple_chip();
  if (!chip) return {.state = DriverState::absent};
  const std::size_t cores = gpu_cores_in(apple_gpu_registry());
  const MemoryBudget memory = memory_budget(SystemFiles()).value_or(MemoryBudget{});
  // Metal's libraries index an array with 32 signed bits, and some end the process beyond that.
  constexpr std::int64_t largest_array = mebibytes(2047).count;
  // One chip is sold with several numbers of cores, which must not be compared with each other.
  const std::string model = *chip + (cores > 0 ? fmt::format(" GPU ({} cores)", cores) : " GPU");
  return {.state = DriverState::working,
          .gpus = {{.name = device_name_of(DeviceKind::mps, "0"),
                    .backend = "torch",
                    .model = model,
                    .cores = cores,
                    .memory = memory.total,
                    .free_memory = memory.free,
                    .missing_types = {"fp64", "c128", "tf32", "fp8", "int8", "fp4"},
                    .identity = {{"shares_host_memory", true},
                                 {"largest_array_bytes", largest_array},
                                 {"one_queue", true},
                                 {"no_sparse_products", true}}}}};
}

}  // namespace hotsoak
