// Settings that give a GPU's user less than the whole of it.
#include <fmt/format.h>

#include "judge/findings.hpp"
#include "judge/node.hpp"
#include "judge/remedies.hpp"

namespace hotsoak {
namespace {

constexpr Rule power_limited{
    .code = "power.limited",
    .severity = Severity::warning,
    .meaning = "A GPU's power limit is below its default, so it is slower under a heavy load.",
    .certainty = "Sure. It is a setting, not a fault.",
    .remedy = remedy::raise_power_limit};

constexpr Remedy ask_for_whole{Action::none,
                               "if you ordered a whole GPU, ask the node's owner for it"};

constexpr Rule gpu_slice{
    .code = "gpu.slice",
    .severity = Severity::warning,
    .meaning = "The device is a MIG slice or a partition, and the rest of its GPU was not tested.",
    .certainty = "Sure. It is a setting, not a fault.",
    .remedy = ask_for_whole};

constexpr Rule gpu_virtual{
    .code = "gpu.virtual",
    .severity = Severity::warning,
    .meaning =
        "The device is a virtual GPU, which other guests may share. Most sensors are hidden.",
    .certainty = "Sure. It is a setting, not a fault.",
    .remedy = ask_for_whole};

bool has_whole_of(const Node& node, const NodeDevice& slice) {
  double shares = 0;
  for (const NodeDevice& other : node.devices()) {
    if (other.place.subject.pci_address == slice.place.subject.pci_address)
      shares += other.facts.share_of_gpu();
  }
  return slice.facts.share_of_gpu() > 0 && whole_gpus(shares) > 0;
}

void test_settings(const Node& node, Findings& findings) {
  for (const NodeDevice& gpu : node.devices()) {
    const DeviceFacts& facts = gpu.facts;
    const Place place = gpu.place.before_load("settings");
    if (facts.is_slice() && !has_whole_of(node, gpu))
      findings.add(gpu_slice, place,
                   fmt::format("it is a {}, and not a whole GPU", traits_of(place.kind).slice));
    if (facts.vgpu) findings.add(gpu_virtual, place, "it is a virtual GPU");
    const double usual = facts.default_power_limit_w.value_or(0);
    // Firmware rounds the limit.
    if (const double limit = facts.power_limit_w.value_or(usual); limit > 0 && limit < 0.99 * usual)
      findings.add(
          power_limited, place,
          fmt::format("its power limit is {:g} W, and the default is {:g} W", limit, usual),
          {{"power_limit_w", limit}, {"limit_w", usual}});
  }
}

}  // namespace

RuleFamily rental_rules() {
  return {.rules = {&power_limited, &gpu_slice, &gpu_virtual}, .test_node = test_settings};
}

}  // namespace hotsoak
