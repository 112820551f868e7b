// What the GPU driver reports: errors in the run and in the kernel log, and calls for a reset.
#include "judge/rules/driver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "judge/findings.hpp"
#include "judge/logged.hpp"
#include "judge/node.hpp"
#include "judge/remedies.hpp"
#include "judge/xids.hpp"

namespace hotsoak {

namespace {

constexpr Remedy reset_the_gpu{
    Action::reset_gpu,
    "drain the node, save {bug_report} for the vendor, reset the GPU ({reset}) and check again"};

}  // namespace

constexpr Rule xid_hardware{
    .code = "xid.hardware",
    .meaning =
        "The driver reported a hardware error of a GPU or an NVSwitch, during the run or recently "
        "in the kernel log. For NVIDIA this is an Xid. The action comes from NVIDIA's Xid "
        "catalogue, so it can also be reboot or check-power. For AMD it is an uncorrectable error "
        "or a failed reset. After a failed reset, the action is reboot.",
    .certainty = "Likely hardware. The message gives the Xid number, or quotes the driver.",
    .remedy = reset_the_gpu,
    .threshold = Threshold{.name = "age_hours",
                           .usual = 24,
                           .help = "An error in the kernel log that is older than this is "
                                   "xid.other, since a reset may have fixed it"}};

namespace {

constexpr Rule xid_other{.code = "xid.other",
                         .severity = Severity::warning,
                         .meaning =
                             "The driver reported an error that affects only one program, is old, "
                             "was followed by a reset, or is on a GPU or a MIG slice outside this "
                             "job. On an AMD GPU, this includes ring timeouts and resets.",
                         .certainty = "Unsure. Healthy nodes have these errors too.",
                         .remedy = {Action::watch, ""}};

constexpr Rule gpu_needs_reset{.code = "gpu.needs-reset",
                               .meaning = "The driver says that the GPU needs a reset.",
                               .certainty = "Sure.",
                               .remedy = reset_the_gpu};

Remedy remedy_of_xid(Action action) {
  if (action == Action::check_power) return {action, "check the GPU's power cables"};
  return action == Action::reboot ? remedy::reboot : reset_the_gpu;
}

void test_events(const NodeReadings& readings, Findings& findings) {
  if (readings.seen->increase("resets_required") > 0)
    findings.add(gpu_needs_reset, readings.place, "the driver says that it now needs a reset");
  if (!readings.seen->xids) return;
  for (const int xid : *readings.seen->xids) {
    const std::optional<Action> action = action_for_xid(xid);
    constexpr std::array of_applications{13, 31, 43, 45};
    const char* kind =
        std::ranges::count(of_applications, xid) > 0 ? ", which applications cause" : "";
    Finding& finding = findings.add(
        action ? xid_hardware : xid_other, readings.place,
        fmt::format("the driver reported Xid {}{}", xid, action ? ", a hardware error" : kind),
        {{"xid", static_cast<double>(xid)}});
    // Ahead of the same Xid in the log, which does not know the case.
    finding.rank = action == Action::reboot ? 0.25 : 0.75;
    if (action) set_remedy(finding, remedy_of_xid(*action), readings.place.kind);
  }
}

/// Null if the message is of no GPU of the run. Several slices share one address.
const NodeDevice* device_that_logged(const Node& node, const KernelMessage& error) {
  for (const NodeDevice& gpu : node.devices()) {
    const bool is_another_tenants = gpu.facts.mig && error.instance &&
                                    error.instance != gpu.facts.mig_instance &&
                                    error.code != xid_uncontained;
    if (gpu.place.subject.pci_address == error.pci_address && !is_another_tenants) return &gpu;
  }
  return nullptr;
}

/// Whether a finding that the GPU is unusable tells of it already.
bool is_known_to_be_broken(const Node& node, const NodeDevice* gpu, const std::string& address) {
  return (gpu != nullptr && gpu->info->fault && gpu->info->fault->cause == Fault::Cause::lost) ||
         std::ranges::any_of(node.plan().notices, [&](const Notice& notice) {
           return notice.absent_gpu && notice.absent_gpu->pci_address == address;
         });
}

void test_logged_error(const Node& node, const Logged& logged, Findings& findings) {
  const KernelMessage& error = logged.message;
  // These have rules of their own.
  if (error.kind == KernelMessage::Kind::bad_pages || error.kind == KernelMessage::Kind::throttled)
    return;
  const NodeDevice* gpu = device_that_logged(node, error);
  if (is_known_to_be_broken(node, gpu, error.pci_address)) return;
  const bool is_switch = error.kind == KernelMessage::Kind::sxid;
  // A run on the CPU alone has no use for the fabric.
  const bool is_ours = gpu != nullptr ||
                       (is_switch && std::ranges::any_of(node.plan().devices, &DeviceInfo::is_gpu));
  Place place =
      is_switch ? node.place(SubjectKind::node, "nvswitch " + error.pci_address)
                : node.place(SubjectKind::gpu, "GPU " + error.pci_address + ", outside this job");
  place.subject.pci_address = error.pci_address;
  place.kind = node.gpu_kind();
  if (gpu != nullptr) place = gpu->place;
  const std::optional<Action> action = action_for_logged(error);
  const bool is_fault = is_ours && action && logged.is_current(findings.threshold(xid_hardware));
  Values values = logged.values();
  if (error.code > 0) values["xid"] = error.code;
  Finding& finding = findings.add(is_fault ? xid_hardware : xid_other, logged.at(place),
                                  logged.told_as(logged.name()), values);
  if (!action) return;
  set_remedy(finding, remedy_of_xid(*action), place.kind);
  if (!is_fault) finding.action = xid_other.remedy.action;
  if (action == Action::reboot) finding.rank = 0.5;
}

void test_driver(const Node& node, Findings& findings) {
  for (const NodeReadings& readings : node.readings()) test_events(readings, findings);
  for (const NodeDevice& gpu : node.devices()) {
    const DeviceFacts& facts = gpu.facts;
    // A fault of its memory is one of the driver's reasons, and has a code of its own.
    const bool is_for_memory = facts.row_remap_failed || facts.page_retirement_pending ||
                               facts.sram_threshold_exceeded ||
                               (facts.row_remap_pending && facts.rows_remapped_uncorrected > 0);
    if (facts.reset_required && !is_for_memory)
      findings.add(gpu_needs_reset, gpu.place.before_load("reset"),
                   "the driver says that it needs a reset");
  }
  for (const Logged& logged : logged_gpu_errors(node)) test_logged_error(node, logged, findings);
}

}  // namespace

RuleFamily driver_rules() {
  return {.rules = {&xid_hardware, &xid_other, &gpu_needs_reset}, .test_node = test_driver};
}

}  // namespace hotsoak
