// How many NVLinks, xGMI links and C2C links a GPU has up, and its links against the baseline's.

#include "judge/rules/gpu_links.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "judge/boards.hpp"
#include "judge/findings.hpp"
#include "judge/fleet/fleet.hpp"
#include "judge/remedies.hpp"
#include "judge/rules/pcie.hpp"
#include "judge/rules/run.hpp"

namespace hotsoak {

constexpr Rule nvlink_down{
    .code = "nvlink.down",
    .meaning =
        "A GPU has NVLinks or xGMI links down that should be up. Either its siblings or the "
        "baseline have more links up, the links went down during the run, or this model has more "
        "on a whole board.",
    .certainty = "Sure that they are down. The cause can be the GPU, a bridge or a switch.",
    .remedy = remedy::reseat_gpu};

namespace {

constexpr Rule nvlink_inactive{
    .code = "nvlink.inactive",
    .severity = Severity::warning,
    .meaning =
        "A GPU has some of its NVLinks or xGMI links down, and nothing shows that they should be "
        "up. Or its xGMI links are narrower than its siblings'.",
    .certainty = "Unsure. This is normal for a card that does not have all its bridges fitted.",
    .remedy = {Action::watch, "compare it with a good node of this kind"}};

constexpr Rule c2c_down{
    .code = "grace.link-down",
    .meaning = "Some of the links between a GPU and its Grace CPU are down.",
    .certainty = "Sure. Both are on one module.",
    .remedy = {Action::reboot,
               "power the node off and on; if that does not fix it, have the module replaced"}};

/// The most that a GPU had under load. NaN is not known, and is never too few.
struct LinkCounts {
  double pcie_width = NAN;
  double nvlinks = NAN;
};

void test_against_baseline(LinkCounts found, const DeviceFacts& facts, const Place& place,
                           Findings& findings) {
  const auto test = [&](const Rule& rule, double count, std::optional<double> expected,
                        std::string_view what) {
    if (expected && count < *expected)
      findings.add(rule, place,
                   fmt::format("it has {:g} {}, and the baseline has {:g}", count, what, *expected),
                   {{"count", count}, {"limit", *expected}});
  };
  test(pcie_narrow, found.pcie_width, facts.baseline_pcie_width, "PCIe lanes");
  test(nvlink_down, found.nvlinks, facts.baseline_nvlinks,
       fmt::format("active {}s",
                   traits_of(place.kind == DeviceKind::other_gpu ? usual_gpu : place.kind).link));
}

/// Why the GPU should have more NVLinks up, and how many. 0 if nothing shows that.
std::pair<std::string, double> missing_nvlinks(const Node& node, const NodeDevice& gpu,
                                               const Gauge& active) {
  const std::optional<Module> module = module_of(*gpu.info);
  const bool is_on_board = is_on_whole_board(node, gpu);
  const double usual =
      siblings_reach(node, gpu, [](const NodeDevice& other) { return other.facts.nvlinks_active; });
  const double at_start = gpu.facts.nvlinks_active.value_or(0);
  if (active.min < at_start) return {"links went down during the run", at_start};
  // Without a switch, MIG on one GPU takes its links from the others. A container may not see that
  // GPU.
  if (!gpu.facts.is_on_nvswitch() && active.max > 0 &&
      (gpu.facts.mig_on_node || (is_on_board && gpu.facts.gpus_on_node < 4)))
    return {};
  if (!is_on_board && module.value_or(Module{}).is_in_mesh) return {};
  // A card with no link at all has no bridge, whatever its neighbours have.
  if ((module || active.max > 0) && active.min < usual)
    return {fmt::format("it has {:g} up, and its siblings have {:g}", active.min, usual), usual};
  const double full = module.value_or(Module{}).nvlinks;
  // A virtual machine with two modules has joined a fabric only if it was given their switches.
  const bool is_joined = module && gpu.facts.gpus_on_node > 1 && gpu.facts.fabric == "up";
  if ((is_on_board || is_joined) && active.min == 0)
    return {fmt::format("that is all of them, on a board that joins its GPUs by {}",
                        traits_of(gpu.place.kind).interconnect),
            std::max(full, 1.0)};
  if (is_on_board && active.min < full)
    return {fmt::format("it has {:g} up, and this model has {:g}", active.min, full), full};
  return {};
}

void test_nvlinks(const Node& node, const NodeReadings& readings, Findings& findings) {
  const NodeDevice& gpu = *readings.device;
  const Telemetry& seen = *readings.seen;
  // MIG and confidential computing turn the links off.
  if (gpu.facts.is_divided() || gpu.facts.confidential || gpu.facts.vgpu) return;
  const std::optional<Module> module = module_of(*gpu.info);
  std::optional<Gauge> active = seen.gauge("nvlinks_active");
  // A driver that has no link up may list none. ECC is read in the same thorough reading. One that
  // says where links lead, and not whether they are up, has some.
  if (!active && !gpu.facts.nvlinks_active && gpu.facts.nvlink_ends.empty() &&
      seen.increases.contains("ecc_uncorrected") && module)
    active = Gauge{};
  if (!active) return;
  const std::string_view link = traits_of(gpu.place.kind).link;
  const std::string which = seen.nvlinks_down.empty()
                                ? fmt::format("{}s", link)
                                : fmt::format("{} {}", link, fmt::join(seen.nvlinks_down, ", "));
  // A card may have no bridge, and a lone module nothing to link to.
  const bool should_have_some = active->max > 0 || (module && gpu.facts.gpus_on_node > 1);
  if (const auto [why, expected] = missing_nvlinks(node, gpu, *active); expected > 0) {
    findings.add(nvlink_down, readings.place, fmt::format("{} inactive: {}", which, why),
                 {{"count", active->min}, {"limit", expected}});
  } else if (!seen.nvlinks_down.empty() && should_have_some && !gpu.facts.mig_on_node &&
             (active->min == 0 || active->min != module.value_or(Module{}).nvlinks)) {
    findings.add(nvlink_inactive, readings.place, which + " inactive",
                 {{"count", active->min},
                  {"limit", active->min + static_cast<double>(seen.nvlinks_down.size())}});
  }
}

/// Only a warning, since firmware may narrow a link that has little to carry.
void test_xgmi_width(const Node& node, const NodeReadings& readings, Findings& findings) {
  const double width = readings.highest("xgmi_width");
  if (std::isnan(width)) return;
  const double usual = siblings_reach(
      node, *readings.device, [](const NodeDevice& other) { return other.facts.xgmi_width; });
  if (width < usual)
    findings.add(nvlink_inactive, readings.place,
                 fmt::format("its xGMI links are x{:g}, and its siblings' are x{:g}", width, usual),
                 {{"count", width}, {"limit", usual}});
}

void test_gpu_links(const Node& node, Findings& findings) {
  for (const NodeReadings& readings : node.readings()) {
    const DeviceFacts& facts = readings.device->facts;
    test_nvlinks(node, readings, findings);
    if (const auto c2c = readings.seen->gauge("c2c_links_active");
        c2c && c2c->min < facts.c2c_links)
      findings.add(
          c2c_down, readings.place,
          fmt::format("{:g} of its {:g} links to the CPU are up", c2c->min, facts.c2c_links),
          {{"count", c2c->min}, {"limit", facts.c2c_links}});
    // An idle link may narrow to save power.
    if (!readings.under_load || facts.mig) continue;
    test_xgmi_width(node, readings, findings);
    test_against_baseline({readings.highest("pcie_width"), readings.highest("nvlinks_active")},
                          facts, readings.place, findings);
  }
}

/// Rows have no evidence to judge again, so `report --baseline` tests the counts that they state.
void test_stated_links(fleet::Fleet& all, Findings& findings) {
  if (!all.baseline) return;
  for (fleet::Id id = 0; id < all.devices.size(); ++id) {
    const fleet::Device& device = all.devices[id];
    if (device.stated_links == fleet::StatedLinks::no_rows || !device.is_gpu()) continue;
    DeviceInfo info{.name = device.name, .model = std::string(all.texts[device.model])};
    const std::optional<ModelBaseline> model = all.baseline->for_device(info);
    if (!model || model->links.empty()) continue;
    expect_links_of(*model, info);
    test_against_baseline({device.pcie_width, device.nvlinks}, info.facts(), all.place_of(id),
                          findings);
    if (device.stated_links == fleet::StatedLinks::lacking)
      findings.add(results_incomplete, all.place_of(id),
                   "the baseline has counts of PCIe lanes or of links between GPUs, and its CSV "
                   "has no columns "
                   "pcie_width and nvlinks");
  }
}

}  // namespace

RuleFamily gpu_links_rules() {
  return {.rules = {&nvlink_down, &nvlink_inactive, &c2c_down},
          .test_node = test_gpu_links,
          .test_fleet = test_stated_links};
}

}  // namespace hotsoak
