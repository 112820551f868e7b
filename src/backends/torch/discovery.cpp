#include "backends/torch/discovery.hpp"

#include <fmt/format.h>

#include <array>

#include "backends/torch/runtime.hpp"
#include "base/text.hpp"
#include "model/case_error.hpp"
#include "model/device_id.hpp"

namespace hotsoak::aten {
namespace {

/// Values of hipDeviceAttribute_t, which have stood since ROCm 4.5.
enum class Attribute : std::uint8_t { integrated = 16, l2_cache_size = 19, multiprocessors = 63 };

constexpr int no_device = 100;

DeviceInfo describe(const Runtime& hip, int ordinal) {
  DeviceInfo gpu{.name = fmt::format("rocm:{}", ordinal), .backend = "torch"};
  const auto attribute = [&](Attribute which) {
    int value = 0;
    hip.call("DeviceGetAttribute", &value, static_cast<int>(which), ordinal);
    return static_cast<std::size_t>(value);
  };
  try {
    gpu.identity.set("pci_address", hip.pci_address(ordinal));
    std::array<char, 256> name{};
    hip.call("DeviceGetName", name.data(), int{name.size() - 1}, ordinal);
    gpu.model = name.data();
    std::size_t memory = 0;
    hip.call("DeviceTotalMem", &memory, ordinal);
    gpu.memory = gpu.free_memory = {memory};
    gpu.cores = attribute(Attribute::multiprocessors);
    gpu.cache = {attribute(Attribute::l2_cache_size)};
    if (attribute(Attribute::integrated) != 0 || gpu.model.find("MI300A") != std::string::npos)
      gpu.identity.set("shares_host_memory", true);
  } catch (const CaseError& error) {
    gpu.fault = Fault{.outcome = Outcome::unhealthy, .reason = error.what()};
  }
  // Only the hip back end knows which GPUs have these, and in which form.
  gpu.missing_types = {"tf32", "fp8", "int8", "fp4"};
  return gpu;
}

}  // namespace

DriverReport discover_amd_gpus() {
  const Runtime hip("hip");
  if (!hip.is_loaded()) return {.state = DriverState::absent};
  int count = 0;
  if (const int status = hip.attempt("GetDeviceCount", &count); status != 0) {
    return {.state = status == no_device ? DriverState::sees_no_device : DriverState::failing,
            .detail = hip.describe(status)};
  }
  DriverReport report{.state = DriverState::working};
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    DeviceInfo& gpu = report.gpus.emplace_back(describe(hip, ordinal));
    for (int other = 0; other < count; ++other) {
      int accessible = 0;
      if (other == ordinal) continue;
      if (hip.attempt("DeviceCanAccessPeer", &accessible, ordinal, other) != 0) accessible = 0;
      gpu.peers.push_back({.name = fmt::format("rocm:{}", other), .accessible = accessible != 0});
    }
  }
  return report;
}

int ordinal_of(const DeviceInfo& gpu) {
  const Runtime runtime(gpu.id().kind == DeviceKind::rocm ? "hip" : "cuda");
  int count = 0;
  runtime.call("GetDeviceCount", &count);
  // Try the expected number first, because the partitions of one GPU differ only in their function.
  const auto slot_of = [](const std::string& address) {
    return address.substr(0, address.rfind('.'));
  };
  const auto expected = static_cast<int>(parse_count(split(gpu.name, ':').back()));
  for (int offset = 0; offset < count; ++offset) {
    const int ordinal = (expected + offset) % count;
    if (slot_of(runtime.pci_address(ordinal)).ends_with(slot_of(gpu.identity.text("pci_address"))))
      return ordinal;
  }
  throw CaseError(Outcome::unhealthy,
                  "the GPU is lost: it has gone from the runtime's list since the run began");
}

}  // namespace hotsoak::aten
