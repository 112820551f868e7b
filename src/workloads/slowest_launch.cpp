#include "workloads/slowest_launch.hpp"

#include <algorithm>

namespace hotsoak {
namespace {

double cores_at_work(const Workload& workload, const Fields& params, const DeviceInfo& device) {
  if (workload.runs_on == RunsOn::host) return params.has("threads") ? params.real("threads") : 1;
  const double cores = std::max(static_cast<double>(device.cores), 1.0);
  if (workload.backend.empty()) return cores;
  // A model's launch is long, so the usual allowance would wait hours for a hang. All members share
  // the work. Even in fp64, a multiprocessor is this many times as fast as the slowest core.
  constexpr double multiprocessor = 20;
  return cores * (params.has("members") ? params.real("members") : 1) *
         (device.is_gpu() ? multiprocessor : 1);
}

}  // namespace

Seconds slowest_launch(const Workload& workload, const Fields& params, const DeviceInfo& device) {
  double longest = 0;
  for (const Work& work : workload.work(params)) {
    if (work.unit.slowest_rate > 0)
      longest = std::max(longest, work.count / work.unit.scale / work.unit.slowest_rate);
  }
  return Seconds(longest / cores_at_work(workload, params, device));
}

}  // namespace hotsoak
