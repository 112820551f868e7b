// A GPU's PCIe link, its NVLinks and their fabric.

#include "judge/rules/gpu_links.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "judge/counters.hpp"
#include "judge/fleet/fleet.hpp"
#include "judge/remedies.hpp"
#include "judge/rules/run.hpp"

namespace hotsoak {
namespace {

constexpr Rule pcie_narrow{
    .code = "pcie.narrow",
    .meaning = "Under load, a GPU had fewer PCIe lanes than its siblings or than the baseline.",
    .certainty = "Likely a bad contact, unless its slot is narrower by design.",
    .remedy = remedy::reseat_gpu};

constexpr Rule pcie_below_max{
    .code = "pcie.below-max",
    .severity = Severity::warning,
    .meaning = "Under load, a GPU had fewer PCIe lanes than it could, and so had its siblings.",
    .certainty = "Unsure. Healthy cloud GPUs can run narrow.",
    .remedy = {Action::watch, "compare it with a good node of this kind"}};

constexpr Rule pcie_replays{.code = "pcie.replays",
                            .severity = Severity::warning,
                            .meaning = "A GPU's PCIe link sent packets again during the run.",
                            .certainty = "No data was lost. Many point to a bad contact.",
                            .remedy = remedy::watch,
                            .threshold = allowed_count};

constexpr Rule nvlink_down{
    .code = "nvlink.down",
    .meaning =
        "A GPU has NVLinks down that should be up. Its siblings or the baseline have more, "
        "they went down during the run, or its board always has them.",
    .certainty = "Sure that they are down. The cause can be the GPU, a bridge or a switch.",
    .remedy = remedy::reseat_gpu};

constexpr Rule nvlink_inactive{
    .code = "nvlink.inactive",
    .severity = Severity::warning,
    .meaning = "A GPU has NVLinks down, and nothing shows that they should be up.",
    .certainty = "Unsure. A card with no bridge is like this.",
    .remedy = {Action::watch, "compare it with a good node of this kind"}};

constexpr Rule nvlink_errors{.code = "nvlink.errors",
                             .severity = Severity::warning,
                             .meaning = "A GPU's NVLinks counted errors during the run.",
                             .certainty = "No data was lost. Many point to a bad contact.",
                             .remedy = remedy::watch,
                             .threshold = allowed_count};

constexpr Remedy start_fabric_manager{
    Action::fix_software,
    "run 'systemctl start nvidia-fabricmanager', whose version must be the driver's, and read "
    "/var/log/fabricmanager.log"};

constexpr Rule fabric_down{
    .code = "fabric.down",
    .meaning = "A GPU has not joined the NVLink fabric, on a node that has NVSwitches.",
    .certainty = "Sure. The cause is mostly the fabric manager.",
    .remedy = start_fabric_manager};

constexpr Rule fabric_not_joined{
    .code = "fabric.not-joined",
    .severity = Severity::warning,
    .meaning = "A GPU has not joined an NVLink fabric, and no NVSwitch is in sight.",
    .certainty = "Unsure. A virtual machine with one GPU has no fabric to join.",
    .remedy = start_fabric_manager};

/// The value that at least half of the other GPUs of this model reach.
double siblings_reach(const Node& node, const NodeDevice& gpu,
                      std::optional<double> DeviceFacts::* fact) {
  std::vector<double> values;
  for (const NodeDevice& other : node.devices()) {
    const std::optional<double>& value = other.facts.*fact;
    if (&other != &gpu && other.info->model == gpu.info->model && value) values.push_back(*value);
  }
  std::ranges::sort(values);
  return values.empty() ? 0 : values[values.size() / 2];
}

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
  test(nvlink_down, found.nvlinks, facts.baseline_nvlinks, "active NVLinks");
}

void test_pcie_width(const Node& node, const NodeReadings& readings, double width,
                     Findings& findings) {
  // A card is not to blame for its slot.
  const double widest = readings.device->facts.pcie_max_width.value_or(0);
  if (!(width < widest)) return;
  if (const double usual = siblings_reach(node, *readings.device, &DeviceFacts::pcie_width);
      width < usual) {
    findings.add(pcie_narrow, readings.place,
                 fmt::format("its PCIe link is x{:g}, and its siblings' are x{:g}", width, usual),
                 {{"count", width}, {"limit", usual}});
  } else {
    findings.add(pcie_below_max, readings.place,
                 fmt::format("its PCIe link is x{:g} of x{:g}", width, widest),
                 {{"count", width}, {"limit", widest}});
  }
}

void test_nvlinks(const Node& node, const NodeReadings& readings, Findings& findings) {
  const NodeDevice& gpu = *readings.device;
  const auto active = readings.seen->gauge("nvlinks_active");
  // MIG turns the links off.
  if (readings.seen->nvlinks_down.empty() || !active || gpu.facts.mig) return;
  const auto add = [&](const Rule& rule, std::string_view why, double expected) {
    findings.add(rule, readings.place,
                 fmt::format("NVLink {} inactive{}{}", fmt::join(readings.seen->nvlinks_down, ", "),
                             why.empty() ? "" : ": ", why),
                 {{"count", active->min}, {"limit", expected}});
  };
  const bool is_on_board = is_sxm_module(*gpu.info) && gpu.facts.gpus_on_node > 1;
  const double usual = siblings_reach(node, gpu, &DeviceFacts::nvlinks_active);
  const double at_start = gpu.facts.nvlinks_active.value_or(0);
  // A card with no link at all has no bridge, whatever its neighbours have.
  if ((is_on_board || active->max > 0) && active->min < usual) {
    add(nvlink_down, fmt::format("it has {:g} up, and its siblings have {:g}", active->min, usual),
        usual);
  } else if (active->min < at_start) {
    add(nvlink_down, "links went down during the run", at_start);
  } else if (is_on_board && active->min == 0) {
    add(nvlink_down, "that is all of them, on a board that joins its GPUs by NVLink", 1);
  } else {
    add(nvlink_inactive, "", active->min + static_cast<double>(readings.seen->nvlinks_down.size()));
  }
}

void test_fabric(const Node& node, Findings& findings) {
  const bool has_nvswitch = std::ranges::any_of(
      node.evidence().system.table("pci_devices"),
      [](const Fields& row) { return facts_in<PciFacts>(row).kind == "nvswitch"; });
  for (const NodeDevice& gpu : node.devices()) {
    const std::string& state = gpu.facts.fabric;
    if (state.empty() || state == "up" || gpu.facts.mig) continue;
    findings.add(has_nvswitch ? fabric_down : fabric_not_joined, gpu.place.before_load("fabric"),
                 state == "failed"
                     ? "it failed to join the NVLink fabric"
                     : "it has not joined the NVLink fabric, so the fabric manager is not up");
  }
}

void test_gpu_links(const Node& node, Findings& findings) {
  if (findings.policy().checks_before_load) test_fabric(node, findings);
  for (const NodeReadings& readings : node.readings()) {
    test_counter(pcie_replays, "pcie_replays", "PCIe replays", readings, findings);
    test_counter(nvlink_errors, "nvlink_errors", "NVLink errors", readings, findings);
    test_nvlinks(node, readings, findings);
    // An idle link may narrow to save power.
    if (!readings.under_load) continue;
    const auto most = [&](const char* gauge) {
      return readings.seen->gauge(gauge).value_or(Gauge{.max = NAN}).max;
    };
    const DeviceFacts& facts = readings.device->facts;
    if (!facts.mig)
      test_against_baseline({most("pcie_width"), most("nvlinks_active")}, facts, readings.place,
                            findings);
    if (!(most("pcie_width") < facts.baseline_pcie_width.value_or(0)) || facts.mig)
      test_pcie_width(node, readings, most("pcie_width"), findings);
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
                   "the baseline has counts of PCIe lanes or NVLinks, and its CSV has no columns "
                   "pcie_width and nvlinks");
  }
}

}  // namespace

bool is_sxm_module(const DeviceInfo& gpu) {
  // A100, H100, H200, B200 and GB200, whose names do not all say SXM.
  constexpr std::array<std::string_view, 6> modules{"20b0", "20b2", "2330", "2335", "2901", "2941"};
  return gpu.model.find("SXM") != std::string::npos ||
         std::ranges::count(modules, gpu.facts().pci_id) > 0;
}

RuleFamily gpu_links_rules() {
  return {.rules = {&pcie_narrow, &pcie_below_max, &pcie_replays, &nvlink_down, &nvlink_inactive,
                    &nvlink_errors, &fabric_down, &fabric_not_joined},
          .test_node = test_gpu_links,
          .test_fleet = test_stated_links};
}

}  // namespace hotsoak
