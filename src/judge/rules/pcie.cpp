// The width and generation of PCIe links, against their slots and their siblings.
#include "judge/rules/pcie.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "judge/boards.hpp"
#include "judge/findings.hpp"
#include "judge/node.hpp"
#include "judge/remedies.hpp"
#include "model/pcie.hpp"

namespace hotsoak {

constexpr Rule pcie_narrow{
    .code = "pcie.narrow",
    .meaning =
        "A GPU, an adapter or a drive had fewer PCIe lanes than its siblings or the baseline. "
        "A GPU also fails with under half of its slot's lanes. An adapter or a drive also fails if "
        "it loses lanes during the run.",
    .certainty = "Likely a bad contact. hotsoak allows for a slot that reports fewer lanes.",
    .remedy = remedy::reseat_card};

namespace {

constexpr Rule pcie_slow{
    .code = "pcie.slow",
    .meaning =
        "A GPU, an adapter or a drive ran at an older PCIe generation than its siblings. This also "
        "applies to a GPU that is two or more generations below what it and its slot support.",
    .certainty = "Likely a bad contact or riser, or a setting in the BIOS.",
    .remedy = remedy::reseat_card};

constexpr Rule pcie_below_max{
    .code = "pcie.below-max",
    .severity = Severity::warning,
    .meaning =
        "A PCIe link was narrower or slower than its maximum, but no sibling shows that this is a "
        "fault.",
    .certainty =
        "Unsure. Healthy cloud GPUs can use fewer lanes, and some slots are wired with fewer "
        "lanes.",
    .remedy = {Action::watch, "compare it with a good node of this kind"}};

/// One of a link's two measures, and what it is compared with. NaN is not known.
struct LinkMeasure {
  const Rule* fault;
  double found = NAN;
  /// The most that the device and its slot allow.
  double allowed = NAN;
  /// What its siblings show that it should reach.
  double usual = 0;
  /// Whether it is so far below what is allowed that no sibling is needed.
  bool is_far_below = false;
};

void test_link(const LinkMeasure& link, const Place& place, Findings& findings) {
  // A card is not to blame for its slot.
  if (!(link.found < link.allowed)) return;
  const auto shown = [&](double value) {
    return fmt::format("{}{:g}", link.fault == &pcie_narrow ? "x" : "generation ", value);
  };
  if (link.found < link.usual) {
    findings.add(*link.fault, place,
                 fmt::format("its PCIe link is {}, and its siblings' are {}", shown(link.found),
                             shown(link.usual)),
                 {{"count", link.found}, {"limit", link.usual}});
  } else {
    findings.add(link.is_far_below ? *link.fault : pcie_below_max, place,
                 fmt::format("its PCIe link is {} of {}", shown(link.found), shown(link.allowed)),
                 {{"count", link.found}, {"limit", link.allowed}});
  }
}

/// Whether a health check found the GPU hard at work on someone's job.
bool is_busy_with_job(const Node& node, const NodeReadings& readings) {
  const Telemetry& seen = *readings.seen;
  const auto state = seen.gauge("pstate");
  return node.plan().look_back && !readings.place.case_id && seen.readings > 1 &&
         seen.gauge("utilisation_percent").value_or(Gauge{}).min >= 50 &&
         (!state || state->max <= 2);
}

bool is_at_work(const Node& node, const NodeReadings& readings) {
  return readings.under_load || is_busy_with_job(node, readings);
}

/// An idle link slows down to save power, and a short case may end before it is up again.
double best_under_load(const Node& node, const NodeDevice& gpu, const std::string& gauge) {
  double best = NAN;
  for (const NodeReadings& readings : node.readings()) {
    if (readings.device == &gpu && is_at_work(node, readings))
      best = std::fmax(best, readings.highest(gauge));
  }
  return best;
}

/// Whether the case surely kept the GPU awake: a light load leaves it in a low power state.
bool is_at_full_power(const Telemetry& seen) {
  // A GeForce computes in state 2.
  return seen.gauge("pstate").value_or(Gauge{}).min <= 2;
}

/// A link fails if it is below what the GPU and its slot allow, and below its siblings'. It needs
/// no sibling if it has under half of the slot's lanes, or is two generations too old.
void test_gpu(const Node& node, const NodeDevice& gpu,
              const std::map<const NodeDevice*, double>& generations, Findings& findings) {
  const DeviceFacts& facts = gpu.facts;
  const double usual_width =
      siblings_reach(node, gpu, [](const NodeDevice& other) { return other.facts.pcie_width; });
  const double usual_generation = siblings_reach(node, gpu, [&](const NodeDevice& other) {
    const double best = generations.at(&other);
    return std::isnan(best) ? std::nullopt : std::optional(best);
  });
  // All slots of a board are alike, so one that claims less has been set wrongly.
  const double newest = std::max(facts.pcie_max_generation.value_or(NAN),
                                 is_on_whole_board(node, gpu) ? usual_generation : 0);
  for (const NodeReadings& readings : node.readings()) {
    if (readings.device != &gpu || !is_at_work(node, readings) || !is_at_full_power(*readings.seen))
      continue;
    const double width = readings.highest("pcie_width");
    if (!(width < facts.baseline_pcie_width.value_or(0)) || facts.mig)
      test_link({.fault = &pcie_narrow,
                 .found = width,
                 .allowed = facts.pcie_max_width.value_or(NAN),
                 .usual = usual_width,
                 .is_far_below = 2 * width < facts.pcie_width ||
                                 (facts.pcie_slot_width && 2 * width < facts.pcie_max_width)},
                readings.place, findings);
    constexpr std::size_t long_enough = 10;
    const double generation = readings.seen->readings >= long_enough
                                  ? readings.highest("pcie_generation")
                                  : generations.at(&gpu);
    test_link({.fault = &pcie_slow,
               .found = generation,
               .allowed = newest,
               .usual = usual_generation,
               .is_far_below = generation + 2 <= newest},
              readings.place, findings);
  }
}

std::optional<double> generation_of(std::optional<double> gt_per_second) {
  return gt_per_second > 0.0 ? std::optional(pcie_generation_at(gt_per_second.value_or(0)))
                             : std::nullopt;
}

/// What most of the identical devices reach, if they are enough to say.
double most_reach(const Node& node, const PciFacts& device,
                  std::optional<double> PciFacts::* measure) {
  std::vector<double> values;
  for (const PciFacts& other : node.pci_devices()) {
    const std::optional<double> value = other.*measure;
    if (&other != &device && other.id == device.id && other.is_first_function() && value)
      values.push_back(*value);
  }
  std::ranges::sort(values, std::greater());
  return values.size() < 2 ? 0 : values[std::max<std::size_t>((values.size() - 1) / 2, 1)];
}

void test_card(const Node& node, const PciFacts& device, Findings& findings) {
  const Place place = node.place_on_bus(device.pci_address);
  // A hypervisor's made-up port can claim less than the link has.
  const auto allowed = [](std::optional<double> found, std::optional<double> own,
                          std::optional<double> slot) {
    return slot && slot >= found ? std::min(own, slot) : own;
  };
  for (const LinkMeasure& link :
       {LinkMeasure{
            .fault = &pcie_narrow,
            .found = device.link_width.value_or(NAN),
            .allowed =
                allowed(device.link_width, device.max_link_width, device.slot_width).value_or(NAN),
            .usual = most_reach(node, device, &PciFacts::link_width)},
        LinkMeasure{
            .fault = &pcie_slow,
            .found = generation_of(device.link_gt_s).value_or(NAN),
            .allowed =
                generation_of(allowed(device.link_gt_s, device.max_link_gt_s, device.slot_gt_s))
                    .value_or(NAN),
            .usual = generation_of(most_reach(node, device, &PciFacts::link_gt_s)).value_or(0)}}) {
    // What a virtual machine's devices could do is made up, and only their differences are real.
    if (link.found < link.usual || !node.host().virtual_machine)
      test_link(link, place.before_load("pci"), findings);
  }
  const double at_start = device.link_width.value_or(0);
  for (const HostPart& state : node.states_of(device.pci_address)) {
    if (state.capacity > 0 && state.capacity < at_start)
      findings.add(pcie_narrow, place,
                   fmt::format("its PCIe link fell from x{:g} to x{:g} during the run", at_start,
                               state.capacity),
                   {{"count", state.capacity}, {"limit", at_start}});
  }
}

void test_pcie(const Node& node, Findings& findings) {
  std::map<const NodeDevice*, double> generations;
  for (const NodeDevice& gpu : node.devices())
    generations[&gpu] = best_under_load(node, gpu, "pcie_generation");
  for (const NodeDevice& gpu : node.devices()) {
    // On Grace the data takes the C2C links, and a virtual GPU's link is made up.
    if (gpu.info->is_gpu() && gpu.facts.c2c_links == 0 && !gpu.facts.vgpu)
      test_gpu(node, gpu, generations, findings);
  }
  if (!node.host().knows_slots_and_functions()) return;
  for (const PciFacts& device : node.pci_devices()) {
    // An NVSwitch's link carries only commands, and has two lanes by design.
    if (device.is_needed() && device.is_first_function() && device.kind != "nvswitch" &&
        !device.driver.empty())
      test_card(node, device, findings);
  }
}

}  // namespace

RuleFamily pcie_rules() {
  return {.rules = {&pcie_narrow, &pcie_slow, &pcie_below_max}, .test_node = test_pcie};
}

}  // namespace hotsoak
