// What the GPU driver reports: Xids, in the run and in the kernel log, and calls for a reset.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "judge/node.hpp"
#include "judge/remedies.hpp"

namespace hotsoak {
namespace {

constexpr Rule xid_hardware{
    .code = "xid.hardware",
    .meaning =
        "NVIDIA's driver reported a hardware error of a GPU or an NVSwitch, during the run "
        "or lately in the kernel log.",
    .certainty = "Likely hardware. NVIDIA's catalogue of Xids explains each number.",
    .remedy = remedy::reboot,
    .threshold = Threshold{.name = "age_hours",
                           .usual = 24,
                           .help = "An older one in the kernel log is xid.other, since a reset may "
                                   "have mended it"}};

constexpr Rule xid_other{
    .code = "xid.other",
    .severity = Severity::warning,
    .meaning =
        "NVIDIA's driver reported an error that programs can cause, an old error, or an "
        "error of a GPU outside this job.",
    .certainty = "Unsure. Healthy nodes have these.",
    .remedy = {Action::watch, ""}};

constexpr Rule gpu_needs_reset{.code = "gpu.needs-reset",
                               .meaning = "The driver says that the GPU needs a reset.",
                               .certainty = "Sure.",
                               .remedy = {Action::reset_gpu,
                                          "drain the node, save {bug_report} for the vendor, reset "
                                          "the GPU ({reset}) and check again"}};

bool is_hardware_xid(int xid) {
  // Memory (48, 64, 92, 94, 95, 140, 171, 172), links and bus (74, 79, 136, 150), the GPU's own
  // controllers (61, 62, 110, 119, 120, 122, 123, 143, 156, 158). Healthy Blackwell GPUs raise 144
  // to 149 for corrected errors and 155 for a link that is put to sleep; a fatal one shows as a
  // link that is down, or as the driver's call for a reset.
  constexpr std::array hardware{48,  61,  62,  64,  74,  79,  92,  94,  95,  110, 119,
                                120, 122, 123, 136, 140, 143, 150, 156, 158, 171, 172};
  return std::ranges::count(hardware, xid) > 0;
}

void test_events(const NodeReadings& readings, Findings& findings) {
  if (readings.seen->increase("resets_required") > 0)
    findings.add(gpu_needs_reset, readings.place, "the driver says that it now needs a reset");
  if (!readings.seen->xids) return;
  for (const int xid : *readings.seen->xids) {
    constexpr std::array of_applications{13, 31, 43, 45};
    const char* kind =
        std::ranges::count(of_applications, xid) > 0 ? ", which applications cause" : "";
    if (is_hardware_xid(xid)) kind = ", a hardware error";
    findings.add(is_hardware_xid(xid) ? xid_hardware : xid_other, readings.place,
                 fmt::format("the driver reported Xid {}{}", xid, kind),
                 {{"xid", static_cast<double>(xid)}});
  }
}

void test_logged_error(const Node& node, const KernelMessage& error, Findings& findings) {
  const auto gpu = std::ranges::find_if(node.devices(), [&](const NodeDevice& device) {
    return device.place.subject.pci_address == error.pci_address;
  });
  const bool is_switch = error.kind == "SXid";
  const bool is_ours = is_switch || gpu != node.devices().end();
  Place place =
      is_switch ? node.place(SubjectKind::node, "nvswitch " + error.pci_address)
                : node.place(SubjectKind::gpu, "GPU " + error.pci_address + ", outside this job");
  place.subject.pci_address = error.pci_address;
  place.kind = DeviceKind::cuda;
  if (gpu != node.devices().end()) place = gpu->place;

  const auto xid = static_cast<int>(std::clamp(error.code, 0.0, 1e9));
  // The log marks each error of a switch or of NVLink 5 as fatal or not.
  const bool is_marked = is_switch || (xid >= 144 && xid <= 149);
  const bool is_hardware = is_marked ? error.fatal : is_hardware_xid(xid);
  const bool is_recent = error.age_seconds < 3600 * findings.threshold(xid_hardware);
  Finding& finding = findings.add(
      is_ours && is_hardware && is_recent ? xid_hardware : xid_other,
      place.before_load("kernel-log"),
      fmt::format("the kernel log has {} {} {}, last {} ago: {}", error.kind, xid,
                  error.count == 1 ? "once" : fmt::format("{:.0f} times", error.count),
                  format_duration(Seconds(error.age_seconds)), error.text),
      {{"xid", error.code}, {"count", error.count}, {"age_seconds", error.age_seconds}});
  if (is_hardware) finding.advice = advice_of(xid_hardware.remedy, DeviceKind::cuda);
}

void test_driver(const Node& node, Findings& findings) {
  for (const NodeReadings& readings : node.readings()) test_events(readings, findings);
  if (!findings.policy().checks_before_load) return;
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
  for (const Fields& error : node.evidence().system.table("logged_gpu_errors"))
    test_logged_error(node, facts_in<KernelMessage>(error), findings);
}

}  // namespace

RuleFamily driver_rules() {
  return {.rules = {&xid_hardware, &xid_other, &gpu_needs_reset}, .test_node = test_driver};
}

}  // namespace hotsoak
