#include <algorithm>

#include "workloads/links/arrangement.hpp"
#include "workloads/links/copy_job.hpp"
#include "workloads/links/ends.hpp"
#include "workloads/links/obstacles.hpp"
#include "workloads/links/options.hpp"

namespace hotsoak {
namespace {

using namespace links;

bool is_to_host(const Fields& params) { return params.text("to") == "host"; }

double ways_of(const Fields& params) { return params.text("direction") == "both" ? 2 : 1; }

Cases resolve_transfer(Fields params, const DeviceInfo& device) {
  const std::string to = params.text("to");
  Cases cases;
  Fields to_host = params;
  to_host.set("to", "host");
  to_host.erase("dst_gpu");
  to_host.erase("dst_numa");
  // On a CPU, the pairs of NUMA nodes already cover host memory.
  if (to == "host" || (to == "all" && device.is_gpu())) {
    for (Fields& own : params.has("src_gpu") ? on_one_device(to_host, device) : Cases{to_host})
      std::ranges::copy(on_nodes({std::move(own)}, "numa_node", device), std::back_inserter(cases));
  }
  if (to == "host") return cases;
  const bool any_peer = to == "all" && device.is_gpu() && params.text_or_empty("dst_gpu") == "all";
  params.set("to", "peer");
  params.erase("numa_node");
  params.erase("host_memory");
  for (Fields& to_peer : to_peers(std::move(params), device)) {
    const Peer* peer = chosen_peer(to_peer, device);
    if (!any_peer || (peer != nullptr && peer->accessible)) cases.push_back(std::move(to_peer));
  }
  return cases;
}

std::string transfer_obstacle(const Fields& params, const DeviceInfo& device) {
  if (ways_of(params) > 1 && device.identity.flag("one_queue"))
    return device.name + " has one queue of work, so it cannot copy both ways at once";
  return is_to_host(params) && !params.has("src_gpu") ? node_obstacle(params, device)
                                                      : peer_obstacle(params, device);
}

Bytes transfer_footprint(const Fields& params) {
  return Bytes::from(ways_of(params) * moved_bytes(params).real());
}

std::vector<Work> transfer_work(const Fields& params) {
  return bandwidth_and_latency(transfer_footprint(params).real());
}

std::unique_ptr<Job> make_transfer_job(const JobContext& context) {
  const Fields& params = context.params;
  std::vector<Leg> legs;
  for (const bool writes : {true, false}) {
    if (params.text("direction") == (writes ? "read" : "write")) continue;
    legs.push_back(is_to_host(params) ? host_leg(params, writes)
                                      : peer_leg(params, *context.info, writes));
  }
  return std::make_unique<CopyJob>(context, legs);
}

}  // namespace

Workload transfer_workload() {
  std::vector<Option> options = peer_options();
  options.insert(
      options.begin(),
      {.name = "to",
       .kind = OptionKind::choice,
       .help = "The other end of the copy; all means the host and each GPU that has peer access",
       .defaults = {"all"},
       .choices = {"all", "host", "peer"}});
  options.insert(options.end(), {host_node_option("near"),
                                 {.name = "host_memory",
                                  .kind = OptionKind::choice,
                                  .help = "Kind of the host's memory",
                                  .defaults = {"pinned"},
                                  .choices = {"pinned", "pageable"}},
                                 direction_option({"read", "write", "both"}),
                                 size_option(),
                                 passes_option()});
  return {.name = "transfer",
          .group = "links",
          .summary = "The copy engine moves data between a GPU and the host, and between GPUs",
          .counts =
              "size bytes in a pass, or twice that both ways; latency is the host's wait for a "
              "copy of 16 bytes",
          .check = copy_check,
          .options = options,
          .launches_option = "passes",
          .resolve = resolve_transfer,
          .obstacle = transfer_obstacle,
          .arrange = arrange_in_node,
          .label = link_label,
          .footprint = transfer_footprint,
          .work = transfer_work,
          .make_job = make_transfer_job};
}

}  // namespace hotsoak
