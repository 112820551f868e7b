#include "workloads/links/copy_job.hpp"
#include "workloads/links/ends.hpp"
#include "workloads/links/options.hpp"

namespace hotsoak {
namespace {

using namespace links;

std::string obstacle(const Fields& params, const DeviceInfo& device) {
  const std::string in_the_way = two_ranks_obstacle(params, device);
  return in_the_way.empty() && device.is_gpu() ? plugin_obstacle("nvshmem", "NVSHMEM") : in_the_way;
}

std::unique_ptr<Job> make(const JobContext& context) {
  return std::make_unique<CopyJob>(
      context,
      std::vector{remote_leg(context.params, context.info->is_gpu() ? Far::nvshmem : Far::window)});
}

}  // namespace

Workload remote_copy_workload() {
  return {.name = "remote-copy",
          .group = "links",
          .summary =
              "A kernel moves data between its GPU and one on another node, through NVSHMEM; start "
              "two ranks",
          .counts = copy_counts,
          .check = copy_check,
          .options = kernel_copy_options(rank_options()),
          .launches_option = "passes",
          .resolve = on_one_device,
          .obstacle = obstacle,
          .arrange = arrange_across_ranks,
          .validate = validate_geometry,
          .label = link_label,
          .footprint = moved_bytes,
          .work = one_way_work,
          .make_job = make};
}

}  // namespace hotsoak
