#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "sensors/nvml/library.hpp"

namespace hotsoak::nvml {
namespace {

/// nvmlGpuFabricInfo_v3_t, which older headers lack. Version 2 ends before the summary.
struct FabricInfo {
  unsigned version = 0;
  std::array<unsigned char, NVML_GPU_FABRIC_UUID_LEN> cluster{};
  nvmlReturn_t status = NVML_SUCCESS;
  unsigned clique = 0;
  nvmlGpuFabricState_t state = 0;
  unsigned health_mask = 0;
  unsigned char health_summary = 0;
};

std::optional<FabricInfo> ask_newest(nvmlDevice_t gpu) {
  const auto get = function<nvmlReturn_t(nvmlDevice_t, FabricInfo*)>("nvmlDeviceGetGpuFabricInfoV");
  for (const auto& [version, size] :
       {std::pair{3U, sizeof(FabricInfo)}, {2U, offsetof(FabricInfo, health_summary)}}) {
    FabricInfo info{.version = static_cast<unsigned>(size) | (version << 24U)};
    if (get(gpu, &info) == NVML_SUCCESS) return info;
  }
  // Drivers before release 550 have only this, with no health.
  const auto first = ask<nvmlGpuFabricInfo_t>(
      function<nvmlReturn_t(nvmlDevice_t, nvmlGpuFabricInfo_t*)>("nvmlDeviceGetGpuFabricInfo"),
      gpu);
  if (!first) return std::nullopt;
  return FabricInfo{.cluster = std::to_array(first->clusterUuid),
                    .status = first->status,
                    .clique = first->cliqueId,
                    .state = first->state};
}

/// DCGM's health watch fails each of these.
std::vector<const char*> problems_in(const FabricInfo& info) {
  std::vector<const char*> problems;
  unsigned mask = info.health_mask;
  // Two bits each: 0 is unknown, 1 true and 2 false.
  for (const char* problem : {"its bandwidth is degraded", "a route is being recovered",
                              "a route is unhealthy", "an access timed out"}) {
    if ((mask & 3U) == 1) problems.push_back(problem);
    mask >>= 2U;
  }
  // Four bits: 0 is unknown, 1 none, and the rest are causes.
  if ((mask & 15U) > 1) problems.push_back("it is configured wrongly");
  // 1 is healthy, 2 unhealthy and 3 of limited capacity.
  if (problems.empty() && info.health_summary > 1) problems.push_back("the driver gives no cause");
  return problems;
}

}  // namespace

std::optional<Fabric> fabric_of(nvmlDevice_t gpu) {
  const std::optional<FabricInfo> info = ask_newest(gpu);
  if (!info || info->state == NVML_GPU_FABRIC_STATE_NOT_SUPPORTED) return std::nullopt;
  // The status means something only once registration is complete.
  if (info->state != NVML_GPU_FABRIC_STATE_COMPLETED) return Fabric{.state = "waiting"};
  if (info->status == NVML_ERROR_NOT_SUPPORTED) return std::nullopt;
  if (info->status != NVML_SUCCESS) return Fabric{.state = "failed"};
  Fabric fabric{.problems = problems_in(*info)};
  if (std::ranges::any_of(info->cluster, [](unsigned char digit) { return digit != 0; }))
    fabric.clique = fmt::format("{:02x}/{}", fmt::join(info->cluster, ""), info->clique);
  return fabric;
}

}  // namespace hotsoak::nvml
