#include "run/worker/step_deadlines.hpp"

#include <algorithm>
#include "workloads/slowest_launch.hpp"

namespace hotsoak {
namespace {

constexpr double slowest_paging = 2e8;  // bytes a second

/// Time for libraries to plan, compile and try their kernels, however small the problem. LibTorch
/// does this in the first launch, which can take minutes on a GPU.
Seconds planning_on(const DeviceInfo& device) {
  return Seconds(device.backend == "torch" && device.is_gpu() ? 600 : 5);
}

}  // namespace

StepDeadlines::StepDeadlines(const Workload& workload, const Case& planned,
                             const DeviceInfo& device, std::size_t rounds)
    : planning_(planning_on(device)),
      first_launch_(device.backend == "torch" ? planning_ : Seconds{}),
      paging_(workload.footprint(planned.params).real() / slowest_paging),
      slowest_launch_(slowest_launch(workload, planned.params, device)),
      duty_cycle_(planned.duty_cycle.value_or(DutyCycle{})),
      rounds_(static_cast<double>(rounds)) {
  if (!planned.runs_in_groups()) return;
  // NCCL takes minutes to connect thousands of GPUs.
  planning_ += number_named(planned.params, "members").value_or(0) * Seconds(0.1);
  if (planned.runs_in_one_group()) return;
  // The usual allowance is for one slow core, and would hold up every round of a search for
  // minutes.
  constexpr double slowest_network = 1e7;  // bytes a second
  slowest_launch_ =
      std::min(slowest_launch_, Seconds(2 * planned.params.real("size") / slowest_network));
}

}  // namespace hotsoak
