// GPUs, adapters and drives that are present and cannot be used.
#include "judge/rules/unusable.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <fmt/ranges.h>
#include "base/text.hpp"
#include "judge/findings.hpp"
#include "judge/logged.hpp"
#include "judge/node.hpp"
#include "judge/remedies.hpp"
#include "judge/rules/cases.hpp"
#include "judge/rules/fabric.hpp"

namespace hotsoak {

constexpr Rule pci_lost{
    .code = "pci.lost",
    .meaning =
        "A network adapter, a drive or an NVSwitch has fallen off the PCI bus, "
        "before the run or during it.",
    .certainty =
        "Sure, unless someone removed it. In a virtual machine, a detached device is not reported.",
    .remedy = remedy::reseat_card};

namespace {

constexpr Rule driver_down{
    .code = "driver.down",
    .meaning =
        "No GPU can be used because of the node's driver. The driver is not loaded, does not "
        "start, or its library and its kernel module have different versions. The 'run' command "
        "reports this as run.no-device.",
    .certainty = "Sure that no job can use the GPUs. The hardware may be healthy.",
    .remedy = {Action::fix_software, "follow the steps that 'hotsoak doctor' gives"},
    .is_essential = true};

constexpr Rule pci_not_started{
    .code = "pci.not-started",
    .meaning =
        "A network adapter or a drive is on the PCI bus with no driver. The kernel log says that "
        "its driver failed, or identical devices have a driver.",
    .certainty =
        "Likely hardware or firmware. Use --waive ADDRESS for a device that is unbound on purpose.",
    .remedy = remedy::reseat_card};

void test_gpu_notice(const Node& node, const Notice& notice, Findings& findings) {
  if (notice.absent_gpu) {
    const DeviceId& id = *notice.absent_gpu;
    Place place = node.place(SubjectKind::gpu, "GPU " + id.pci_address).before_load("gpus");
    place.kind = id.kind;
    place.subject.pci_address = id.pci_address;
    place.subject.serial = id.serial;
    place.subject.uuid = id.uuid;
    findings.add(notice.kind == Notice::Kind::lost_gpu ? gpu_lost : gpu_not_started, place,
                 notice.text);
  } else if (blames_node(notice, findings.policy())) {
    // The cause has the first line, and each step to fix it another.
    const std::vector<std::string> lines = split(notice.text, '\n');
    Finding& finding =
        findings.add(notice.kind == Notice::Kind::broken_fabric ? fabric_down : driver_down,
                     node.place(), lines.front());
    if (lines.size() > 1)
      finding.advice = fmt::format("{}", fmt::join(std::span(lines).subspan(1), " "));
  }
}

/// Empty if nothing shows that it should have a driver.
std::string why_not_started(const Node& node, const PciFacts& device, std::span<const Logged> log) {
  for (const Logged& logged : log) {
    // A SATA controller fails its probe if the BIOS hides it. A dead NVMe drive logs more.
    if (device.kind == "network" && logged.message.kind == KernelMessage::Kind::probe &&
        logged.message.pci_address == device.pci_address)
      return "its driver did not start it; the kernel log has: " + logged.message.text;
  }
  const auto started = std::ranges::find_if(node.pci_devices(), [&](const PciFacts& other) {
    return other.id == device.id && !other.driver.empty() && !is_pass_through(other.driver) &&
           !other.virtual_function;
  });
  return device.id.empty() || started == node.pci_devices().end()
             ? ""
             : fmt::format("it has no driver, but an identical device uses {}", started->driver);
}

void test_unusable(const Node& node, Findings& findings) {
  for (const Notice& notice : node.plan().notices) test_gpu_notice(node, notice, findings);
  if (!node.host().knows_slots_and_functions()) return;
  const std::vector<Logged> log = logged_host_errors(node);
  for (const PciFacts& device : node.pci_devices()) {
    if (!device.is_needed()) continue;
    const Place place = node.place_on_bus(device.pci_address);
    const std::string why = device.driver.empty() && device.kind != "nvswitch"
                                ? why_not_started(node, device, log)
                                : "";
    if (device.unreachable) {
      findings.add(pci_lost, place.before_load("pci"), "it has fallen off the bus");
    } else if (!why.empty()) {
      findings.add(pci_not_started, place.before_load("pci"), why);
    } else if (node.has_vanished(device.pci_address) && !node.host().virtual_machine) {
      findings.add(pci_lost, place, "it fell off the bus during the run");
    }
  }
}

}  // namespace

RuleFamily unusable_rules() {
  return {.rules = {&driver_down, &pci_not_started, &pci_lost}, .test_node = test_unusable};
}

}  // namespace hotsoak
