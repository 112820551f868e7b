#include "base/text.hpp"
#include "platform/launcher.hpp"
#include "workloads/links/arrangement.hpp"
#include "workloads/links/copy_job.hpp"
#include "workloads/links/ends.hpp"
#include "workloads/links/obstacles.hpp"
#include "workloads/links/options.hpp"

namespace hotsoak {
namespace {

using namespace links;

Cases resolve_remote_copy(Fields params, const DeviceInfo& device) {
  if (!params.has("pairs")) return on_one_device(std::move(params), device);
  for (const Option& end : rank_options()) {
    if (params.has(end.name))
      throw InputError(flag_of(end.name) +
                       " is for two ranks, and --pairs takes each GPU in turn; drop one, or choose "
                       "GPUs with --device");
  }
  return {params};
}

void arrange_remote_copy(const DeviceInfo& device, Case& planned) {
  const Launch launch = find_launch();
  const bool is_for_pairs = planned.params.has("pairs");
  // A faulty GPU's case only reports the fault. Run with the pairs, it would end their shared
  // worker.
  if (is_for_pairs && device.fault && launch.rank == 0) return;
  arrange_across_ranks(device, planned);
  // Compare only the same GPU of each node, because GPUs differ in their distance to a NIC. Do not
  // compare at all if several ranks on a host compete for its NICs.
  if (is_for_pairs && planned.data_path && launch.local_ranks == 1)
    planned.data_path->peer_group =
        "between nodes from " + device.name + ", " + to_text(planned.params);
}

std::string remote_copy_obstacle(const Fields& params, const DeviceInfo& device) {
  std::string in_the_way = two_ranks_obstacle(params, device);
  if (find_launch().ranks > 2 && !params.has("pairs")) in_the_way += ", or add --pairs";
  return in_the_way.empty() && device.is_gpu() ? nvshmem_obstacle(device) : in_the_way;
}

std::unique_ptr<Job> make_remote_copy_job(const JobContext& context) {
  return std::make_unique<CopyJob>(
      context,
      std::vector{remote_leg(context.params, context.info->is_gpu() ? Far::nvshmem : Far::window)});
}

}  // namespace

Workload remote_copy_workload() {
  std::vector<Option> options = rank_options();
  options.push_back(
      {.name = "pairs",
       .kind = OptionKind::choice,
       .help = "Test each GPU across any number of ranks: every pair, or each rank and the next",
       .choices = {"all", "ring"}});
  return as_kernel_copy(
      {.name = "remote-copy",
       .group = "links",
       .summary =
           "A kernel moves data between its GPU and one on another node, through NVSHMEM; start "
           "two ranks, or more with --pairs",
       .counts = copy_counts,
       .check = copy_check,
       .options = options,
       .resolve = resolve_remote_copy,
       .obstacle = with_own_kernels<remote_copy_obstacle>,
       .arrange = arrange_remote_copy,
       .make_job = make_remote_copy_job});
}

}  // namespace hotsoak
