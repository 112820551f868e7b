// What the kernel log says of the host's own parts.
#include <algorithm>

#include "judge/findings.hpp"
#include "judge/logged.hpp"
#include "judge/node.hpp"
#include "judge/remedies.hpp"
#include "judge/rules/link_errors.hpp"
#include "judge/rules/memory.hpp"

namespace hotsoak {
namespace {

constexpr Rule host_machine_check{
    .code = "host.machine-check",
    .meaning = "The CPU or the firmware reported an error that the hardware could not correct.",
    .certainty = "Sure that it is hardware. The BMC's event log names the part.",
    .remedy =
        {Action::replace,
         "find the part in the BMC's event log or with 'ras-mc-ctl --errors', and replace it"},
    .threshold = Threshold{
        .name = "age_hours",
        .usual = 24,
        .help =
            "A host hardware error in the kernel log that is older than this is only a warning"}};

constexpr Rule host_corrected{
    .code = "host.corrected",
    .severity = Severity::warning,
    .meaning =
        "The CPU or the firmware reported a hardware error that was corrected, is old, or is "
        "from before the last restart.",
    .certainty =
        "Unsure. A few are normal. A large number can be an early sign of uncorrected errors.",
    .remedy = remedy::watch};

constexpr Rule disk_failed{
    .code = "disk.failed",
    .meaning = "A drive's controller stopped answering, or the drive is on the bus and unusable.",
    .certainty = "Likely the drive, its firmware or its slot.",
    .remedy = {Action::replace,
               "read the drive's SMART data ('nvme smart-log'), then reseat or replace it"}};

constexpr Rule disk_errors{
    .code = "disk.errors",
    .severity = Severity::warning,
    .meaning = "The kernel log has time-outs or I/O errors of a drive.",
    .certainty = "Unsure. A locked drive and a busy network volume log these too.",
    .remedy = {Action::watch, "read the drive's SMART data"}};

constexpr Rule adapter_failed{
    .code = "adapter.failed",
    .meaning = "A network adapter's driver reported that its firmware had stopped.",
    .certainty = "Likely the adapter or its firmware.",
    .remedy = {Action::reboot,
               "save the kernel log for the vendor, power the node off and on, and check again"}};

constexpr Rule adapter_errors{.code = "adapter.errors",
                              .severity = Severity::warning,
                              .meaning =
                                  "A network adapter's driver reported heat, a bad cable, or an "
                                  "error that it recovered from.",
                              .certainty = "Unsure. The message quotes the driver.",
                              .remedy = remedy::watch};

struct Meaning {
  const Rule* grave;
  const Rule* mild;
  std::string_view what;
  Place place;
};

std::optional<Meaning> meaning_of(const Node& node, const KernelMessage& message) {
  using enum KernelMessage::Kind;
  const auto named = [&](SubjectKind kind, const std::string& otherwise) {
    return message.pci_address.empty()
               ? node.place(kind, message.part.empty() ? otherwise : message.part)
               : node.place_on_bus(message.pci_address);
  };
  Place of_memory = node.place(SubjectKind::memory, "cpu");
  of_memory.subject.dimm = message.part;
  switch (message.kind) {
    case machine_check:
      return Meaning{&host_machine_check, &host_corrected, "a machine check",
                     node.place(SubjectKind::cpu, "cpu")};
    case memory: return Meaning{&ecc_uncorrected, &ecc_corrected, "a memory error", of_memory};
    case pcie:
      return Meaning{&pcie_fatal, &pcie_errors, "a PCIe error", named(SubjectKind::node, "")};
    case drive:
      return Meaning{&disk_failed, &disk_errors, "a drive's error", named(SubjectKind::disk, "")};
    case adapter:
      return Meaning{&adapter_failed, &adapter_errors, "an adapter's error",
                     named(SubjectKind::port, "")};
    // The rest count only if the part is unusable now, which other rules see.
    default: return std::nullopt;
  }
}

void test_host_log(const Node& node, Findings& findings) {
  const double hours = findings.threshold(host_machine_check);
  for (const Logged& logged : logged_host_errors(node)) {
    const KernelMessage& message = logged.message;
    std::optional<Meaning> meaning = meaning_of(node, message);
    if (!meaning) continue;
    // Memory that has lost data stays bad until it is replaced, however long ago that was.
    const bool is_of_memory = message.kind == KernelMessage::Kind::memory;
    const bool counts = logged.is_current(is_of_memory && message.fatal ? HUGE_VAL : hours);
    if (!counts && !message.fatal) continue;
    const Rule* rule = counts && message.fatal ? meaning->grave : meaning->mild;
    if (is_of_memory && !counts) rule = &host_corrected;
    const std::string what = meaning->place.subject.dimm.empty()
                                 ? std::string(meaning->what)
                                 : "an error of the memory module " + message.part;
    findings.add(*rule, logged.at(meaning->place), logged.told_as(what), logged.values());
  }
}

}  // namespace

RuleFamily host_log_rules() {
  return {.rules = {&host_machine_check, &host_corrected, &disk_failed, &disk_errors,
                    &adapter_failed, &adapter_errors},
          .test_node = test_host_log};
}

}  // namespace hotsoak
