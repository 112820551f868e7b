// ECC errors and remapped rows, during the run and before it.
#include "judge/rules/memory.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "judge/counters.hpp"
#include "judge/logged.hpp"
#include "judge/remedies.hpp"

namespace hotsoak {
namespace {

constexpr Remedy reset_and_test{
    Action::reset_gpu,
    "reset the GPU ({reset}) and run 'hotsoak run memtest'; replace it if errors return"};
constexpr Remedy replace_gpu{Action::replace, "drain the node and have the GPU replaced"};

}  // namespace

constexpr Rule ecc_uncorrected{
    .code = "ecc.uncorrected",
    .meaning =
        "Memory had errors that ECC could not correct. They occurred during the run, or since the "
        "GPU's last reset or the host's last restart. An AMD GPU counts them since its driver was "
        "loaded. On AMD this includes deferred errors: bad data that nothing has read yet.",
    .certainty = "Sure. Data was lost.",
    .remedy = reset_and_test,
    .on_host = Remedy{Action::replace,
                      "find the module in the BMC's event log or with 'ras-mc-ctl --errors', and "
                      "replace it"}};

constexpr Rule ecc_corrected{
    .code = "ecc.corrected",
    .severity = Severity::warning,
    .meaning =
        "Memory had errors that ECC corrected, during the run or recently in the kernel log.",
    .certainty =
        "No data was lost. A few are normal. A large number can be an early sign of uncorrected "
        "errors.",
    .remedy = remedy::watch,
    .threshold = allowed_count};

namespace {

constexpr Rule ecc_storm{
    .code = "ecc.corrected-storm",
    .meaning = "ECC corrected more errors during the run than is normal for healthy memory.",
    .certainty = "Likely failing memory. No data was lost, but the corrections slow it.",
    .remedy = reset_and_test,
    .on_host = ecc_uncorrected.on_host,
    .threshold = Threshold{.name = "per_minute",
                           .usual = 14'000,
                           .help = "The most errors allowed in any minute. Azure's health check "
                                   "fails at 20 million, which this rate reaches in a day"}};

constexpr Rule ecc_elsewhere{
    .code = "ecc.other-slice",
    .severity = Severity::warning,
    .meaning =
        "A GPU has had uncorrected ECC errors, and none is known to have been in this MIG slice.",
    .certainty = "The GPU contains such an error within the slice where it occurred.",
    .remedy = {Action::watch, "tell the node's owner"}};

constexpr Rule pages_retired{
    .code = "memory.retired-pages",
    .meaning =
        "A GPU has retired so many memory pages that it cannot record any more. Or an AMD GPU has "
        "more bad pages than its driver's threshold.",
    .certainty = "Sure. The vendor accepts such a GPU for return (RMA).",
    .remedy = replace_gpu,
    .threshold = Threshold{.name = "limit",
                           .usual = 62,
                           .help = "The most retired pages allowed. DCGM fails at 63. On an AMD "
                                   "GPU, the default is the driver's threshold"}};

constexpr Rule host_pages_offline{
    .code = "memory.pages-offline",
    .severity = Severity::warning,
    .meaning = "The kernel has taken pages of the host's memory out of use after errors.",
    .certainty = "Unsure. The kernel also does this after repeated corrected errors.",
    .remedy = {Action::watch,
               "find the module in the BMC's event log or with 'ras-mc-ctl --errors'"}};

constexpr Rule inforom_corrupt{
    .code = "gpu.inforom-corrupt",
    .meaning =
        "The GPU's InfoROM, which holds its settings and its record of bad memory, is corrupt.",
    .certainty = "Sure. DCGM fails such a GPU.",
    .remedy = {Action::replace, "ask the vendor to reflash the InfoROM, or to replace the GPU"}};

constexpr Rule ecc_disabled{
    .code = "ecc.disabled",
    .severity = Severity::warning,
    .meaning = "ECC is turned off, so errors in the GPU's memory are not detected.",
    .certainty = "Sure. It is a setting, not a fault.",
    .remedy = {Action::fix_software, "turn it on with {turn_on_ecc} and reboot"}};

constexpr Rule ecc_sram_worn{
    .code = "ecc.sram-worn",
    .meaning = "The GPU's SRAM has had more uncorrected errors than NVIDIA's diagnostics allow.",
    .certainty = "Sure. NVIDIA accepts such a GPU for return (RMA).",
    .remedy = replace_gpu};

constexpr Rule remap_failed{
    .code = "remap.failed",
    .meaning =
        "A bad row of the GPU's memory could not be replaced by a spare, or AMD's driver could not "
        "take a bad page out of use.",
    .certainty =
        "Sure. The bad memory is still in use. NVIDIA accepts such a GPU for return (RMA).",
    .remedy = replace_gpu};

constexpr Rule remap_uncorrected{
    .code = "remap.uncorrected",
    .meaning =
        "A row or a page of the GPU's memory had uncorrected errors. It stays in use until "
        "the GPU is reset.",
    .certainty = "Sure. A reset usually fixes it.",
    .remedy = reset_and_test};

constexpr Rule remap_corrected{
    .code = "remap.corrected",
    .severity = Severity::warning,
    .meaning = "A row of the GPU's memory is to be replaced by a spare at the next reset.",
    .certainty = "No data is known to be lost.",
    .remedy = reset_and_test};

/// ` (in gfx, umc)`, if the driver says in which blocks of the GPU errors of that kind were.
std::string blocks_with(const std::string& kind, const DeviceFacts& facts) {
  std::vector<std::string> blocks;
  for (const auto& [name, count] : facts.ras) {
    if (name.starts_with(kind + '.')) blocks.push_back(name.substr(kind.size() + 1));
  }
  return blocks.empty() ? "" : fmt::format(" (in {})", fmt::join(blocks, ", "));
}

void test_earlier_errors(const NodeDevice& gpu, const std::string& kind, double count,
                         Findings& findings) {
  if (count == 0) return;
  const bool outlasts = traits_of(gpu.place.kind).counts_outlast_reset;
  Finding& finding =
      findings.add(gpu.facts.mig ? ecc_elsewhere : ecc_uncorrected, gpu.place.before_load("ecc"),
                   fmt::format("{} ECC errors since {}: {:.0f}{}", kind,
                               outlasts ? "the driver was loaded" : "its last reset", count,
                               blocks_with(kind, gpu.facts)),
                   {{"count", count}, {"limit", 0}});
  if (outlasts)
    finding.advice += "; the count stays until a reboot, or until the driver is loaded again";
}

void test_bad_pages(const NodeDevice& gpu, const Place& place, Findings& findings) {
  const DeviceFacts& facts = gpu.facts;
  if (facts.unreservable_pages > 0)
    findings.add(
        remap_failed, place,
        fmt::format("bad pages that could not be taken out of use: {:g}", facts.unreservable_pages),
        {{"count", facts.unreservable_pages}, {"limit", 0}});
  // One error costs an AMD GPU many small pages, so NVIDIA's limit does not fit it.
  std::optional<double> limit = chosen_threshold(findings.policy(), pages_retired);
  if (!limit) limit = facts.bad_page_limit;
  if (limit && facts.bad_pages > *limit)
    findings.add(
        pages_retired, place,
        fmt::format("it has {:g} bad pages, and the limit is {:g}", facts.bad_pages, *limit),
        {{"count", facts.bad_pages}, {"limit", *limit}});
}

/// No reset and no time brings the pages back.
void test_logged_pages(const Node& node, Findings& findings) {
  for (const Logged& logged : logged_gpu_errors(node)) {
    const NodeDevice* gpu = node.find_device_at(logged.message.pci_address);
    // Where the threshold can be read, the count of pages tells of the same.
    if (logged.message.kind == KernelMessage::Kind::bad_pages && gpu != nullptr &&
        (logged.is_new || gpu->facts.bad_pages <= gpu->facts.bad_page_limit.value_or(HUGE_VAL)))
      findings.add(pages_retired, logged.at(gpu->place), logged.told_as("too many bad pages"),
                   logged.values());
  }
}

void test_before_load(const NodeDevice& gpu, Findings& findings) {
  const DeviceFacts& facts = gpu.facts;
  const Place place = gpu.place.before_load("remap");
  if (facts.row_remap_failed || facts.memory_unrepairable)
    findings.add(remap_failed, place, "a row of its memory could not be remapped");
  const bool awaits_remap = facts.row_remap_pending && facts.rows_remapped_uncorrected > 0;
  if (awaits_remap) {
    findings.add(remap_uncorrected, place,
                 "a row remap after uncorrected errors is waiting for a reset",
                 {{"count", facts.rows_remapped_uncorrected}});
  } else if (facts.row_remap_pending) {
    findings.add(remap_corrected, place, "a row remap is waiting for a reset");
  }
  if (facts.page_retirement_pending)
    findings.add(remap_uncorrected, place,
                 "a page with uncorrected errors is waiting to be retired");
  if (facts.sram_threshold_exceeded)
    findings.add(ecc_sram_worn, place,
                 "its SRAM has had more uncorrected errors than NVIDIA's diagnostics allow");
  if (const double limit = findings.threshold(pages_retired); facts.retired_pages > limit)
    findings.add(pages_retired, place,
                 fmt::format("it has retired {:g} pages", facts.retired_pages),
                 {{"count", facts.retired_pages}, {"limit", limit}});
  test_bad_pages(gpu, place, findings);
  // A remap or a retirement that is waiting tells of the same errors.
  if (!facts.page_retirement_pending && !awaits_remap) {
    test_earlier_errors(gpu, "uncorrected", facts.ecc_uncorrected, findings);
    test_earlier_errors(gpu, "deferred", facts.ecc_deferred, findings);
  }
  if (facts.inforom_corrupt)
    findings.add(inforom_corrupt, gpu.place.before_load("ecc"), "its InfoROM is corrupt");
  if (facts.ecc == false)
    findings.add(ecc_disabled, gpu.place.before_load("ecc"),
                 "ECC is turned off, so errors in its memory go unseen");
}

constexpr RateLimit corrected_errors{"corrected ECC errors", &ecc_storm, Seconds(60),
                                     &ecc_corrected};

/// A CPU's sensors count the errors of the host's memory.
Place place_of_memory(Place place) {
  if (place.subject.kind == SubjectKind::cpu)
    place.subject = {
        .kind = SubjectKind::memory, .host = place.subject.host, .device = place.subject.device};
  return place;
}

void test_host_memory(const Node& node, Findings& findings) {
  const Place place = node.place(SubjectKind::memory, "cpu");
  double uncorrected = 0;
  for (const Fields& row : node.evidence().system.table("memory_controllers")) {
    const auto controller = facts_in<MemoryControllerFacts>(row);
    uncorrected += number_named(controller.errors, "uncorrected").value_or(0);
    // A CPU of the run has the same counts, and knows the case.
    if (node.find_device("cpu") != nullptr) {
      test_rises(corrected_errors, past_rises(node, controller.name, "corrected", place), findings);
      continue;
    }
    test_rises(corrected_errors, rises_of_part(node, controller.name, "corrected", place),
               findings);
    test_rises({"uncorrected ECC errors", &ecc_uncorrected},
               rises_of_part(node, controller.name, "uncorrected", place), findings);
  }
  if (uncorrected > 0) {
    findings.add(ecc_uncorrected, place.before_load("ecc"),
                 fmt::format("uncorrected ECC errors since the host started: {:.0f}", uncorrected),
                 {{"count", uncorrected}, {"limit", 0}});
  } else if (const double bytes = node.host().corrupted_memory_bytes; bytes > 0) {
    findings.add(host_pages_offline, place.before_load("ecc"),
                 fmt::format("the kernel has taken {} of memory out of use",
                             format_bytes(Bytes::from(bytes))),
                 {{"bytes", bytes}});
  }
}

void test_readings(NodeReadings readings, Findings& findings) {
  readings.place = place_of_memory(readings.place);
  // The count is the whole GPU's. An error in a slice's own memory raises an Xid there.
  const auto& xids = readings.seen->xids;
  const bool is_elsewhere = readings.device->facts.mig && xids && xids->empty();
  test_counter(is_elsewhere ? ecc_elsewhere : ecc_uncorrected, "ecc_uncorrected",
               "uncorrected ECC errors", readings, findings);
  if (is_elsewhere) return;
  test_counter(ecc_uncorrected, "ecc_deferred", "deferred ECC errors", readings, findings);
  test_counter(remap_uncorrected, "rows_remapped_uncorrected",
               "rows remapped after uncorrected errors", readings, findings);
  test_counter(remap_corrected, "rows_remapped_corrected", "rows remapped after corrected errors",
               readings, findings);

  // What stood before the load has been found there, and may have been waived.
  const DeviceFacts& before = readings.device->facts;
  const auto is_raised = [&](const char* flag) {
    return readings.seen->gauge(flag).value_or(Gauge{}).max > 0;
  };
  if (is_raised("row_remap_failed") &&
      !(before.row_remap_failed && findings.policy().checks_before_load))
    findings.add(remap_failed, readings.place, "a row of memory could not be remapped");
  if (is_raised("row_remap_pending") && !before.row_remap_pending && !before.row_remap_failed)
    findings.add(remap_corrected, readings.place, "a row remap is waiting for a reset of the GPU");
}

void test_memory(const Node& node, Findings& findings) {
  for (const NodeDevice& device : node.devices()) test_before_load(device, findings);
  test_logged_pages(node, findings);
  test_host_memory(node, findings);
  for (std::vector<Rise>& rises : rises_of_devices(node, "ecc_corrected")) {
    for (Rise& rise : rises) rise.place = place_of_memory(rise.place);
    test_rises(corrected_errors, rises, findings);
  }
  for (const NodeReadings& readings : node.readings()) test_readings(readings, findings);
}

}  // namespace

RuleFamily memory_rules() {
  return {.rules = {&ecc_uncorrected, &ecc_corrected, &ecc_storm, &ecc_elsewhere, &pages_retired,
                    &host_pages_offline, &inforom_corrupt, &ecc_disabled, &ecc_sram_worn,
                    &remap_failed, &remap_uncorrected, &remap_corrected},
          .test_node = test_memory};
}

}  // namespace hotsoak
