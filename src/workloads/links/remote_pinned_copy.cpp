#include "workloads/links/arrangement.hpp"
#include "workloads/links/copy_job.hpp"
#include "workloads/links/ends.hpp"
#include "workloads/links/obstacles.hpp"
#include "workloads/links/options.hpp"

namespace hotsoak {
namespace {

using namespace links;

std::string remote_pinned_copy_obstacle(const Fields& params, const DeviceInfo& device) {
  if (params.text("transport") == "fabric" && !device.is_gpu())
    return "fabric handles need GPUs; use --transport staged";
  return two_ranks_obstacle(params, device);
}

std::unique_ptr<Job> make_remote_pinned_copy_job(const JobContext& context) {
  const Far far = context.params.text("transport") == "fabric" ? Far::fabric : Far::window;
  return std::make_unique<CopyJob>(context, std::vector{remote_leg(context.params, far)});
}

}  // namespace

Workload remote_pinned_copy_workload() {
  std::vector<Option> options = rank_options();
  options.push_back(transport_option(
      "staged: through local pinned memory and MPI; fabric: through a CUDA fabric handle",
      {"staged", "fabric"}));
  return as_kernel_copy(
      {.name = "remote-pinned-copy",
       .group = "links",
       .summary =
           "A kernel moves data between its GPU and another node's pinned host memory; start "
           "two ranks",
       .counts = "size bytes in a pass; latency is that of one 8-byte access, or if staged of 16 "
                 "bytes through every stage",
       .check = copy_check,
       .options = options,
       .resolve = on_one_device,
       .obstacle = with_own_kernels<remote_pinned_copy_obstacle>,
       .arrange = arrange_across_ranks,
       .make_job = make_remote_pinned_copy_job});
}

}  // namespace hotsoak
