#include "workloads/links/arrangement.hpp"
#include "workloads/links/copy_job.hpp"
#include "workloads/links/ends.hpp"
#include "workloads/links/obstacles.hpp"
#include "workloads/links/options.hpp"

namespace hotsoak {
namespace {

using namespace links;

Cases resolve_pinned_copy(Fields params, const DeviceInfo& device) {
  if (!claims(params, device)) return {};
  return on_nodes({std::move(params)}, "numa_node", device);
}

std::unique_ptr<Job> make_pinned_copy_job(const JobContext& context) {
  return std::make_unique<CopyJob>(
      context, std::vector{host_leg(context.params, context.params.text("direction") == "write")});
}

}  // namespace

Workload pinned_copy_workload() {
  return as_kernel_copy(
      {.name = "pinned-copy",
       .group = "links",
       .summary = "A kernel moves data between its GPU and pinned host memory",
       .counts = copy_counts,
       .check = copy_check,
       .options = {place_option("src_gpu", "The GPU that moves the data (default: each)"),
                   host_node_option("all"), mode_option()},
       .resolve = resolve_pinned_copy,
       .obstacle = with_own_kernels<node_obstacle>,
       .arrange = arrange_in_node,
       .make_job = make_pinned_copy_job});
}

}  // namespace hotsoak
