// ECC errors and remapped rows, during the run and before it.

#include <fmt/format.h>

#include "judge/counters.hpp"
#include "judge/remedies.hpp"

namespace hotsoak {
namespace {

constexpr Remedy reset_and_test{
    Action::reset_gpu,
    "reset the GPU ({reset}) and run 'hotsoak run memtest'; replace it if errors return"};
constexpr Remedy replace_gpu{Action::replace, "drain the node and have the GPU replaced"};

constexpr Rule ecc_uncorrected{
    .code = "ecc.uncorrected",
    .meaning = "Memory had errors that ECC could not correct during the run.",
    .certainty = "Sure. Data was lost.",
    .remedy = reset_and_test,
    .on_host = Remedy{Action::replace,
                      "find the module in the BMC's event log or with 'ras-mc-ctl --errors', and "
                      "replace it"}};

constexpr Rule ecc_corrected{.code = "ecc.corrected",
                             .severity = Severity::warning,
                             .meaning = "Memory had errors that ECC corrected during the run.",
                             .certainty =
                                 "No data was lost. A few are normal, and many can come "
                                 "before uncorrected ones.",
                             .remedy = remedy::watch,
                             .threshold = allowed_count};

constexpr Rule ecc_disabled{
    .code = "ecc.disabled",
    .severity = Severity::warning,
    .meaning = "ECC is turned off, so errors in the GPU's memory go unseen.",
    .certainty = "Sure. It is a setting, and not a fault.",
    .remedy = {Action::fix_software, "turn it on with 'nvidia-smi -e 1' and reboot"}};

constexpr Rule ecc_sram_worn{
    .code = "ecc.sram-worn",
    .meaning = "The GPU's SRAM has had more uncorrected errors than NVIDIA's diagnostics allow.",
    .certainty = "Sure. NVIDIA takes such a GPU back.",
    .remedy = replace_gpu};

constexpr Rule remap_failed{
    .code = "remap.failed",
    .meaning = "A bad row of the GPU's memory could not be replaced by a spare.",
    .certainty = "Sure. NVIDIA takes such a GPU back.",
    .remedy = replace_gpu};

constexpr Rule remap_uncorrected{
    .code = "remap.uncorrected",
    .meaning =
        "A row or a page of the GPU's memory had uncorrected errors. It stays in use until "
        "the GPU is reset.",
    .certainty = "Sure. A reset mostly mends it.",
    .remedy = reset_and_test};

constexpr Rule remap_corrected{
    .code = "remap.corrected",
    .severity = Severity::warning,
    .meaning = "A row of the GPU's memory is to be replaced by a spare at the next reset.",
    .certainty = "No data is known to be lost.",
    .remedy = reset_and_test};

void test_before_load(const NodeDevice& gpu, Findings& findings) {
  const DeviceFacts& facts = gpu.facts;
  const Place place = gpu.place.before_load("remap");
  if (facts.row_remap_failed)
    findings.add(remap_failed, place, "a row of its memory could not be remapped");
  if (facts.row_remap_pending && facts.rows_remapped_uncorrected > 0) {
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
  if (facts.ecc == false)
    findings.add(ecc_disabled, gpu.place.before_load("ecc"),
                 "ECC is turned off, so errors in its memory go unseen");
}

void test_readings(NodeReadings readings, Findings& findings) {
  if (!readings.device->info->is_gpu())
    readings.place.subject = {.kind = SubjectKind::memory,
                              .host = readings.place.subject.host,
                              .device = readings.place.subject.device};
  test_counter(ecc_uncorrected, "ecc_uncorrected", "uncorrected ECC errors", readings, findings);
  test_counter(remap_uncorrected, "rows_remapped_uncorrected",
               "rows remapped after uncorrected errors", readings, findings);
  test_counter(ecc_corrected, "ecc_corrected", "corrected ECC errors", readings, findings);
  test_counter(remap_corrected, "rows_remapped_corrected", "rows remapped after corrected errors",
               readings, findings);

  // What stood before the load has been found there, and may have been waived.
  const DeviceFacts before =
      findings.policy().checks_before_load ? readings.device->facts : DeviceFacts{};
  const auto is_raised = [&](const char* flag) {
    return readings.seen->gauge(flag).value_or(Gauge{}).max > 0;
  };
  if (is_raised("row_remap_failed") && !before.row_remap_failed)
    findings.add(remap_failed, readings.place, "a row of memory could not be remapped");
  if (is_raised("row_remap_pending") && !before.row_remap_pending && !before.row_remap_failed)
    findings.add(remap_corrected, readings.place, "a row remap is waiting for a reset of the GPU");
}

void test_memory(const Node& node, Findings& findings) {
  for (const NodeDevice& device : node.devices()) {
    if (findings.policy().checks_before_load) test_before_load(device, findings);
  }
  for (const NodeReadings& readings : node.readings()) test_readings(readings, findings);
}

}  // namespace

RuleFamily memory_rules() {
  return {.rules = {&ecc_uncorrected, &ecc_corrected, &ecc_disabled, &ecc_sram_worn, &remap_failed,
                    &remap_uncorrected, &remap_corrected},
          .test_node = test_memory};
}

}  // namespace hotsoak
