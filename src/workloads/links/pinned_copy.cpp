#include "workloads/links/copy_job.hpp"
#include "workloads/links/ends.hpp"
#include "workloads/links/options.hpp"

namespace hotsoak {
namespace {

using namespace links;

Cases resolve(Fields params, const DeviceInfo& device) {
  return on_nodes({std::move(params)}, "numa_node", device);
}

std::unique_ptr<Job> make(const JobContext& context) {
  return std::make_unique<CopyJob>(
      context, std::vector{host_leg(context.params, context.params.text("direction") == "write")});
}

}  // namespace

Workload pinned_copy_workload() {
  return {.name = "pinned-copy",
          .group = "links",
          .summary = "A kernel moves data between its GPU and pinned host memory",
          .counts = copy_counts,
          .check = copy_check,
          .options = kernel_copy_options({host_node_option("all"), mode_option()}),
          .launches_option = "passes",
          .resolve = resolve,
          .obstacle = node_obstacle,
          .arrange = arrange_in_node,
          .validate = validate_geometry,
          .label = link_label,
          .footprint = moved_bytes,
          .work = one_way_work,
          .make_job = make};
}

}  // namespace hotsoak
