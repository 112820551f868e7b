#include "workloads/network/collectives.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "platform/launcher.hpp"
#include "workloads/links/ends.hpp"
#include "workloads/links/obstacles.hpp"
#include "workloads/links/options.hpp"
#include "workloads/network/collective_job.hpp"

namespace hotsoak {
namespace network {
namespace {

using namespace links;

Cases resolve_collective(Fields params, const DeviceInfo& device) {
  if (!settle_over(params) || !params.flag("search")) params.erase("search");
  if (device.is_gpu() || !params.has("search")) params.erase("port");
  settle_members(params, count_members(params, device));
  return on_one_device(std::move(params), device);
}

template <CollectiveKind Kind>
std::string collective_obstacle(const Fields& params, const DeviceInfo& device) {
  if (params.count("members") < 2)
    return std::string(is_over_ranks(params) ? one_rank_obstacle : "it needs a second GPU");
  if (device.facts().mig) return "NCCL does not run on MIG instances";
  if (const VendorTraits& vendor = traits_of(device.id().kind); device.is_gpu())
    return plugin_obstacle(vendor.collectives_plugin, vendor.collectives);
  if (params.flag("search")) return plugin_obstacle("ucx", "UCX");
  if (is_over_ranks(params)) return plugin_obstacle("mpi", "MPI");
  return Kind == CollectiveKind::all_reduce && params.dtype() == DType::fp32
             ? ""
             : "on a CPU it needs ranks; start several with srun or mpirun";
}

template <CollectiveKind Kind>
void arrange_collective(const DeviceInfo& device, Case& planned) {
  const Fields& params = planned.params;
  DataPath& data_path = planned.data_path.emplace();
  if (!is_over_ranks(params)) {
    for (const Peer& peer : device.peers) data_path.partners.push_back(peer.name);
    if (!device.peers.empty())
      data_path.nvlinks = std::ranges::min(device.peers, {}, &Peer::nvlinks).nvlinks;
    return;
  }
  data_path.spans_ranks = joins_ranks(device);
  if (!data_path.spans_ranks || (!device.is_gpu() && !params.flag("search"))) return;
  data_path.port = params.text_or_empty("port");
  // In the other two, NCCL gives each GPU only its own port.
  constexpr bool fills_ports =
      Kind != CollectiveKind::all_to_all && Kind != CollectiveKind::send_receive;
  data_path.grouping = {.surveys = params.flag("search"),
                        .fills_ports = fills_ports && device.is_gpu()};
}

std::string collective_label(const Fields& params) {
  return fmt::format("{} x {} over the {}", params.count("members"),
                     format_bytes(moved_bytes(params)), params.text("over"));
}

template <CollectiveKind Kind>
std::vector<Work> collective_work(const Fields& params) {
  const CollectiveShape shape(Kind, params);
  std::vector<Work> figures = bandwidth_and_latency(shape.bus_bytes());
  if (params.flag("search")) figures.resize(1);
  figures.push_back({.metric = "algorithm", .unit = gigabytes, .count = shape.bytes().real()});
  return figures;
}

template <CollectiveKind Kind>
Workload collective_workload(std::string_view name, std::string_view summary,
                             std::string_view counts) {
  Option dtype = dtype_option();
  dtype.choices = {"fp32", "bf16"};
  return {
      .name = name,
      .group = "links",
      .summary = summary,
      .counts = counts,
      .check = "every element of every pass on every member, exactly",
      .options =
          {dtype,
           over_option(
               "This node's GPUs, or all GPUs of all ranks (default: ranks if there are several)"),
           members_option(),
           switch_flag("search",
                       "Across ranks, test pairs of hosts even if the whole group looks healthy, "
                       "and skip latency"),
           text_flag("port", "NAME",
                     "For CPUs with --search: the RDMA port or TCP interface (default: the first "
                     "RDMA port)"),
           size_option(), passes_option()},
      .launches_option = "passes",
      .resolve = resolve_collective,
      .obstacle = with_own_kernels<collective_obstacle<Kind>>,
      .arrange = arrange_collective<Kind>,
      .label = collective_label,
      .footprint =
          [](const Fields& params) {
            return Bytes{2 * CollectiveShape(Kind, params).bytes().count};
          },
      .work = collective_work<Kind>,
      .make_job = [](const JobContext& context) -> std::unique_ptr<Job> {
        return std::make_unique<CollectiveJob>(context, Kind);
      }};
}

constexpr std::string_view counts_of_shares =
    "bus bandwidth, size * (members - 1) / members bytes in a pass; algorithm counts size; latency "
    "is the host's wait for 16 bytes of each member";

}  // namespace

Option over_option(std::string_view help) {
  return {.name = "over", .kind = OptionKind::choice, .help = help, .choices = {"node", "ranks"}};
}

bool settle_over(Fields& params) {
  if (!params.has("over")) params.set("over", find_launch().ranks > 1 ? "ranks" : "node");
  return is_over_ranks(params);
}

bool is_over_ranks(const Fields& params) { return params.text("over") == "ranks"; }

std::size_t count_members(const Fields& params, const DeviceInfo& device) {
  const std::size_t gpus = device.peers.size() + 1;
  if (!is_over_ranks(params))
    return device.is_gpu() ? gpus : std::clamp<std::size_t>(device.cores, 2, 8);
  const Launch launch = find_launch();
  if (!device.is_gpu() || launch.ranks == 1) return launch.ranks;
  return launch.ranks * std::max(gpus, launch.local_ranks) / launch.local_ranks;
}

Option members_option() {
  return {.name = "members", .help = "Number of members; the devices or the ranks determine it"};
}

void settle_members(Fields& params, std::size_t members) {
  if (params.has("members") && params.count("members") != members)
    throw InputError(fmt::format("it has {} here; choose them with --device or the launcher",
                                 counted(members, "member")));
  params.set("members", static_cast<std::int64_t>(members));
}

bool joins_ranks(const DeviceInfo& device) {
  // A faulty GPU's case only reports the fault. Run with the others, it would end their worker.
  const Launch launch = find_launch();
  return launch.ranks > 1 && (!device.fault || launch.rank > 0);
}

Workload allreduce_base() {
  return collective_workload<CollectiveKind::all_reduce>(
      "allreduce", "Sums an array over the GPUs of a node or of all ranks, with NCCL",
      "bus bandwidth, size * 2 * (members - 1) / members bytes in a pass; algorithm counts size; "
      "latency is the host's wait for a sum of 16 bytes");
}

}  // namespace network

Workload allreduce_workload() { return network::allreduce_base(); }

Workload allgather_workload() {
  return network::collective_workload<CollectiveKind::all_gather>(
      "allgather", "Each GPU gets every GPU's share of an array, with NCCL",
      network::counts_of_shares);
}

Workload reduce_scatter_workload() {
  return network::collective_workload<CollectiveKind::reduce_scatter>(
      "reduce-scatter", "Each GPU gets its share of the sum of all GPUs' arrays, with NCCL",
      network::counts_of_shares);
}

Workload alltoall_workload() {
  return network::collective_workload<CollectiveKind::all_to_all>(
      "alltoall", "Each GPU sends a different share of its array to every GPU, with NCCL",
      network::counts_of_shares);
}

Workload sendrecv_workload() {
  return network::collective_workload<CollectiveKind::send_receive>(
      "sendrecv", "Each GPU sends an array to the next, with NCCL",
      "size bytes in a pass; latency is the host's wait for 16 bytes");
}

}  // namespace hotsoak
