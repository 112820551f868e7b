#include "workloads/links/arrangement.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/device_id.hpp"
#include "workloads/links/ends.hpp"

namespace hotsoak::links {
namespace {

/// Extends the timeout. With few warps and small shares, latency limits the copy, which can then be
/// far below the unit's `slowest_rate`.
void allow_for_geometry(Case& planned) {
  const Fields& params = planned.params;
  if (!params.has("bytes_per_warp")) return;
  constexpr Seconds slowest_share{20e-6};
  planned.timeout +=
      slowest_share * params.real("passes") * params.real("size") / params.real("bytes_per_warp");
}

void place_worker(const DeviceInfo& device, Case& planned) {
  const auto node = std::ranges::find(device.numa_nodes, number_in(planned.params, "src_numa"),
                                      &NumaNode::number);
  if (node == device.numa_nodes.end()) return;
  planned.cpus = node->cpus;
  planned.memory_node = node->number;
}

/// A key that is equal for links that should be equally fast. Empty if that is not known.
std::string peer_group_of(const Fields& params, const DeviceInfo& device) {
  if (!device.is_gpu() || params.has("src_numa") || params.has("dst_numa")) return "";
  const Peer* peer = chosen_peer(params, device);
  const bool uses_host = params.has("numa_node");
  // GPUs that share a PCIe switch or a memory controller need not share it fairly.
  if (params.text("mode") == "together" && (uses_host || peer == nullptr || peer->nvlinks == 0))
    return "";
  // A copy whose route is not known can pass through other GPUs, and take a share of their links.
  if (params.text("mode") == "together" &&
      device.facts().nvlink_ends.find('?') != std::string::npos)
    return "";
  if (peer != nullptr && peer->route.empty()) return "";
  if (uses_host && !is_near_host(params, device)) return "";
  Fields rest = params;
  rest.erase("dst_gpu");
  rest.erase("numa_node");
  return fmt::format("{}, x{}, {}", peer == nullptr ? "host" : peer->route,
                     device.identity.text_or_empty("pcie_max_width") + ' ' +
                         device.identity.text_or_empty("pcie_max_generation") + ' ' +
                         device.identity.text_or_empty("pcie_path_gb_s"),
                     to_text(rest));
}

}  // namespace

void arrange_in_node(const DeviceInfo& device, Case& planned) {
  // Labels are made from the parameters alone and always say `cuda:`. Put in the real vendor's
  // prefix.
  if (const std::size_t maker = planned.label.find("cuda:"); maker != std::string::npos)
    planned.label.replace(maker, 5, device.name_of_sibling(""));
  const Fields& params = planned.params;
  place_worker(device, planned);
  allow_for_geometry(planned);
  DataPath& data_path = planned.data_path.emplace(
      DataPath{.needs_own_process = params.text_or_empty("transport") == "nvshmem",
               .alone = params.text("mode") == "alone" || !device.is_gpu(),
               .peer_group = peer_group_of(params, device),
               .far_numa_node = number_in(params, "dst_numa")});
  if (const Peer* peer = chosen_peer(params, device); peer != nullptr && peer->accessible) {
    data_path.partners = {peer->name};
    data_path.nvlinks = peer->nvlinks;
  }
  // Cases that run together take the same number of samples. If one stopped early, the others would
  // get its bandwidth.
  if (!data_path.alone && !planned.stop.has_duration() && !planned.stop.max_samples)
    planned.stop.max_samples = planned.stop.min_samples;
}

void arrange_across_ranks(const DeviceInfo& device, Case& planned) {
  if (!has_enough_ranks(planned.params)) return;
  allow_for_geometry(planned);
  place_worker(device, planned);
  planned.data_path = {.spans_ranks = true,
                       .far_gpu = number_in(planned.params, "dst_gpu"),
                       .far_numa_node = number_in(planned.params, "dst_numa")};
}

}  // namespace hotsoak::links
