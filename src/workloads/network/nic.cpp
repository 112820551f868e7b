#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "platform/launcher.hpp"
#include "workloads/links/ends.hpp"
#include "workloads/links/obstacles.hpp"
#include "workloads/links/options.hpp"
#include "workloads/network/collectives.hpp"
#include "workloads/network/nic_job.hpp"

namespace hotsoak {
namespace network {
namespace {

using namespace links;

bool is_through_mpi(const Fields& params) { return params.text("transport") == "mpi"; }

/// An empty name stands for no RDMA port, which between ranks means TCP.
std::vector<std::string> chosen_ports(const Fields& params, const DeviceInfo& device) {
  std::vector<std::string> names;
  if (params.has("port")) {
    names = split(params.text("port"), ',');
    if (device.is_gpu())
      std::erase_if(names,
                    [&](const std::string& name) { return device.find_port(name) == nullptr; });
  } else {
    // A port that is down has rules of its own, and may be a spare.
    const bool has_fabric = std::ranges::any_of(
        device.ports, [](const Port& port) { return !port.is_down && port.is_of_fabric(); });
    for (const Port& port : device.ports) {
      const bool is_a_rail = port.is_usable() && (port.is_of_fabric() || !has_fabric);
      if (is_over_ranks(params) ? is_a_rail : !port.is_down) names.push_back(port.name);
    }
  }
  // Every other rank must have a case, or it would not join rank 0.
  const bool must_join = is_over_ranks(params) && find_launch().rank > 0;
  if (names.empty() && (!device.is_gpu() || must_join)) names.emplace_back();
  return names;
}

/// A few milliseconds at the line rate of an RDMA port, and under a second on plain Ethernet.
Bytes usual_size(bool is_rdma, const DeviceInfo& device) {
  const std::size_t rung = rung_of(device, SizedBy::cores);
  if (rung == 0) return {std::size_t{256} << 10U};
  if (!is_rdma) return mebibytes(8);
  return mebibytes(rung == 1 ? 32 : 128);
}

Cases resolve_nic(Fields params, const DeviceInfo& device) {
  const bool over_ranks = settle_over(params);
  if (!params.has("transport")) {
    const bool needs_mpi = !params.has("port") &&
                           std::ranges::any_of(device.ports, &Port::needs_mpi) &&
                           std::ranges::none_of(device.ports, &Port::is_usable);
    params.set("transport", over_ranks && needs_mpi ? "mpi" : "ucx");
  }
  if (is_through_mpi(params)) {
    if (params.has("port"))
      throw InputError("MPI chooses its own ports; drop --port or --transport");
    if (!params.has("pairs")) params.set("pairs", "ring");
    if (!params.has("size"))
      params.set("size", static_cast<std::int64_t>(usual_size(true, device).count));
    return device.is_gpu() ? Cases() : Cases{params};
  }
  params.erase("pairs");
  Cases cases;
  for (const std::string& name : chosen_ports(params, device)) {
    Fields& own = cases.emplace_back(params);
    own.erase("port");
    if (!name.empty()) own.set("port", name);
    if (!own.has("size"))
      own.set("size", static_cast<std::int64_t>(usual_size(is_rdma_port_name(name), device).count));
  }
  return cases;
}

std::string port_obstacle(const std::string& name, const DeviceInfo& device) {
  if (const Port* port = device.find_port(name)) {
    const std::string& obstacle = port->obstacle_for(device.is_gpu());
    return obstacle.empty() ? "" : fmt::format("{}: {}", name, obstacle);
  }
  return is_rdma_port_name(name) ? "there is no RDMA port " + name : "";
}

std::string nic_obstacle(const Fields& params, const DeviceInfo& device) {
  const Launch launch = find_launch();
  const std::string port = params.text_or_empty("port");
  if ((is_over_ranks(params) || is_through_mpi(params)) && launch.ranks == 1)
    return std::string(one_rank_obstacle);
  if (is_through_mpi(params))
    return launch.local_ranks > 1 ? "through MPI it needs one rank on each host"
                                  : plugin_obstacle("mpi", "MPI");
  // Rank 0 chooses the rails.
  if (is_over_ranks(params) && launch.rank > 0) return "";
  if (!is_over_ranks(params)) {
    if (port.empty()) return "no RDMA port is up";
    if (!is_rdma_port_name(port) && port != "lo")
      return fmt::format("on one host, TCP never leaves through {}; start two ranks", port);
    if (launch.local_ranks > 1) return "several ranks share this host's ports";
  }
  const std::string obstacle = port_obstacle(port, device);
  return obstacle.empty() ? plugin_obstacle("ucx", "UCX") : obstacle;
}

void arrange_nic(const DeviceInfo& device, Case& planned) {
  const Fields& params = planned.params;
  const Launch launch = find_launch();
  DataPath& data_path = planned.data_path.emplace(DataPath{.port = params.text_or_empty("port")});
  planned.label += device.is_gpu() ? " from GPU memory" : " from host memory";
  if (is_over_ranks(params) || is_through_mpi(params)) {
    data_path.spans_ranks = launch.ranks > 1 && (!device.fault || launch.rank > 0);
    if (is_through_mpi(params)) data_path.peer_group = to_text(params);
    if (data_path.spans_ranks && !is_through_mpi(params))
      data_path.grouping = {.tests_ports = true, .surveys = true};
    return;
  }
  // UCX hooks the process's memory calls for good, and loads its drivers only once.
  data_path.needs_own_process = true;
  const Port* port = device.find_port(data_path.port);
  if (port == nullptr) return;
  const auto node = std::ranges::find(device.numa_nodes, port->numa_node, &NumaNode::number);
  if (!device.is_gpu() && node != device.numa_nodes.end() && !node->cpus.empty())
    planned.cpus = node->cpus;
  // The way to a GPU that is behind the CPU differs from port to port.
  if (port->is_far_from_cpus || (device.is_gpu() && !port->shares_switch)) return;
  Fields rest = params;
  rest.erase("port");
  data_path.peer_group = port->kind + ", " + to_text(rest);
}

std::string nic_label(const Fields& params) {
  const std::string way = is_through_mpi(params) ? "MPI" : params.text_or_empty("port");
  return fmt::format("{}{} {}", way.empty() ? "TCP" : way,
                     is_over_ranks(params) ? " between hosts" : "",
                     format_bytes(moved_bytes(params)));
}

std::vector<Work> nic_work(const Fields& params) {
  const double bytes = moved_bytes(params).real();
  std::vector<Work> figures = bandwidth_and_latency(bytes);
  for (const std::string_view way : {"send", "receive"})
    figures.push_back({.metric = way, .unit = gigabytes, .count = bytes});
  return figures;
}

}  // namespace
}  // namespace network

Workload nic_workload() {
  using namespace network;
  Option size = size_option();
  size.help = "Bytes that a pass moves each way (default: 128MiB, or 8MiB over TCP)";
  size.defaults = {};
  Option passes = passes_option();
  passes.defaults = {"2"};
  return {
      .name = "nic",
      .group = "links",
      .summary =
          "Moves data through each network port, from host memory and from the nearest GPU's",
      .counts =
          "size bytes in a pass, sent and then received back; the rate is that of the slower "
          "direction; latency is half the time of a round trip of 16 bytes",
      .check =
          "every byte that comes back, at a destination that is overwritten with wrong data before "
          "the sample",
      .options =
          {over_option("From port to port of this node, or rail by rail between hosts (default: "
                       "ranks if there are several)"),
           text_flag("port", "LIST",
                     "RDMA ports such as mlx5_0:1, or interfaces for TCP (default: each RDMA port "
                     "that is up; between ranks without any, TCP)"),
           {.name = "transport",
            .kind = OptionKind::choice,
            .help = "UCX, or the site's MPI from host memory (default: mpi for Slingshot and EFA)",
            .choices = {"ucx", "mpi"}},
           {.name = "pairs",
            .kind = OptionKind::choice,
            .help = "Through MPI: every pair of ranks, or each rank and the next (default: ring)",
            .choices = {"all", "ring"}},
           size,
           {.name = "message",
            .kind = OptionKind::bytes,
            .help = "Bytes in one message",
            .defaults = {"4MiB"},
            .least = 16,
            .most = 0x1p30},
           passes},
      .launches_option = "passes",
      .runs_on = RunsOn::ports,
      .resolve = resolve_nic,
      .obstacle = with_own_kernels<nic_obstacle>,
      .arrange = arrange_nic,
      .label = nic_label,
      .footprint = [](const Fields& params) { return Bytes{2 * moved_bytes(params).count}; },
      .work = nic_work,
      .make_job = make_nic_job};
}

}  // namespace hotsoak
