#include "run/worker/allowances.hpp"

#include "workloads/crawl.hpp"

namespace hotsoak {
namespace {

constexpr double slowest_paging = 2e8;  // bytes a second

/// Libraries plan, compile and try their kernels, however small the problem. Those under LibTorch
/// do so in a first launch, which on a GPU can take minutes.
Seconds planning_on(const DeviceInfo& device) {
  return Seconds(device.backend == "torch" && device.is_gpu() ? 600 : 5);
}

}  // namespace

Allowances::Allowances(const Workload& workload, const Case& planned, const DeviceInfo& device,
                       std::size_t rounds)
    : planning_(planning_on(device)),
      first_launch_(device.backend == "torch" ? planning_ : Seconds{}),
      paging_(workload.footprint(planned.params).real() / slowest_paging),
      slowest_launch_(slowest_launch(workload, planned.params, device)),
      duty_cycle_(planned.duty_cycle.value_or(DutyCycle{})),
      rounds_(static_cast<double>(rounds)) {}

}  // namespace hotsoak
