#include "judge/boards.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace hotsoak {
namespace {

/// Four in a virtual machine can be half of a board of eight, unless they come with Grace.
double smallest_board(const Node& node, const NodeDevice& gpu) {
  return node.host().virtual_machine && gpu.facts.c2c_links == 0 ? 8 : 4;
}

double like_gpus_on(const Node& node, const NodeDevice& gpu) {
  const std::string id = std::string(traits_of(gpu.place.kind).pci_vendor) + ':' + gpu.facts.pci_id;
  // A container's driver counts only the GPUs that it was given. Its bus shows the host's.
  const auto on_bus = std::ranges::count_if(node.pci_devices(), [&](const PciFacts& device) {
    return device.id == id && !is_pass_through(device.driver);
  });
  return std::max(gpu.facts.gpus_on_node, static_cast<double>(on_bus));
}

}  // namespace

std::optional<Module> module_of(const DeviceInfo& gpu) {
  struct Listed {
    std::string_view pci_ids;
    Module module;
  };
  constexpr std::array table{
      Listed{"1db0 1db1 1db5 1db8", {.nvlinks = 6, .is_in_mesh = true}},    // V100
      Listed{"20b0 20b2", {.nvlinks = 12}},                                 // A100
      Listed{"20bd 20f3 2324", {.nvlinks = 8}},                             // A800, H800
      Listed{"2330 2335 2339 2329 232c", {.nvlinks = 18}},                  // H100, H200, H20
      Listed{"2901 3182", {.nvlinks = 18}},                                 // B200, B300
      Listed{"2342 2348", {.nvlinks = 18, .is_sxm = false}},                // GH200
      Listed{"74a1 74a5 74a9 75a0 75a3", {.nvlinks = 7, .is_sxm = false}},  // MI300X to MI355X
      Listed{"74a0", {.is_sxm = false}},                                    // MI300A
      Listed{"2941 31c2", {.nvlinks = 18, .is_sxm = true, .is_in_rack = true}}};  // GB200, GB300
  const std::string id = gpu.identity.text_or_empty("pci_id");
  for (const Listed& listed : table) {
    if (id.size() == 4 && listed.pci_ids.find(id) != std::string_view::npos) return listed.module;
  }
  return gpu.model.find("SXM") == std::string::npos ? std::nullopt : std::optional(Module{});
}

bool is_on_whole_board(const Node& node, const NodeDevice& gpu) {
  return module_of(*gpu.info) && !gpu.facts.vgpu &&
         like_gpus_on(node, gpu) >= smallest_board(node, gpu);
}

bool may_have_neighbours(const Node& node, const NodeDevice& gpu) {
  const auto tested = static_cast<double>(std::ranges::count_if(
      node.devices(), [](const NodeDevice& device) { return device.info->is_gpu(); }));
  return tested < like_gpus_on(node, gpu) ||
         (node.host().virtual_machine && tested < smallest_board(node, gpu));
}

}  // namespace hotsoak
