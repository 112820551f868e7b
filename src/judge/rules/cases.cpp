// How each case ended, as its worker and the supervisor saw it.

#include "judge/rules/cases.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>

#include "judge/fleet/fleet.hpp"
#include "judge/node.hpp"
#include "judge/remedies.hpp"
#include "judge/rules/replicas.hpp"
#include "judge/rules/speed.hpp"

namespace hotsoak {

constexpr Rule gpu_lost{.code = "gpu.lost",
                        .meaning = "A GPU has fallen off the PCI bus, before the run or during it.",
                        .certainty = "Sure. The driver itself says so.",
                        .remedy = remedy::reseat_gpu,
                        .is_essential = true};

constexpr Rule case_warning{
    .code = "case.warning",
    .severity = Severity::warning,
    .meaning =
        "A case passed with a warning; see the message. Results that were stored without codes use "
        "this code for all their warnings.",
    .certainty = "It is usually about the case's options, not the hardware.",
    .remedy = {Action::watch, "read the message"}};

constexpr Rule case_unsettled{
    .code = "case.unsettled",
    .severity = Severity::warning,
    .outcome = Outcome::slow,
    .meaning =
        "A case ran out of time before its speed and temperature settled. The torch-hammer command "
        "counts this as a fault.",
    .certainty = "Unsure. The time may be too short, or the target too high.",
    .remedy = remedy::cooling};

constexpr Remedy read_host_log{
    Action::retest, "read the kernel log for machine checks and kills, then check again"};

constexpr Rule device_failed{
    .code = "device.failed",
    .meaning =
        "A device gave an error when it was opened or used. Results that were stored without codes "
        "use this code for any unhealthy case.",
    .certainty = "Likely hardware or the driver. The message quotes the driver.",
    .remedy = remedy::reboot,
    .on_host = read_host_log,
    .on_disk = remedy::disk,
    .on_link = remedy::link,
    .is_essential = true};

constexpr Remedy find_missing_gpu{Action::reseat,
                                  "compare {list_gpus} with 'lspci', read the kernel log, and "
                                  "power the node off and on"};

constexpr Rule gpu_not_started{
    .code = "gpu.not-started",
    .meaning =
        "A GPU of this job is on the PCI bus, but the driver did not start it. Either the kernel "
        "log says so, its file under /dev gives an I/O error, or it is the only GPU with no "
        "driver.",
    .certainty = "Likely hardware. The kernel log says why it did not start.",
    .remedy = find_missing_gpu,
    .is_essential = true};

namespace {

constexpr Rule answer_wrong{
    .code = "answer.wrong",
    .outcome = Outcome::wrong,
    .meaning = "The device computed, stored or moved data wrongly.",
    .certainty =
        "Sure. The tolerances allow for all rounding, so a healthy device never does this.",
    .remedy = {Action::replace,
               "take it out of service and have it replaced, even if it passes later; 'hotsoak "
               "check --profile sdc' may name the SM"},
    .on_host = Remedy{Action::replace,
                      "take the node out of service; 'hotsoak run memtest --device cpu' shows "
                      "whether the memory or the cores are at fault"},
    .on_disk = remedy::disk,
    .on_link = remedy::link,
    .is_essential = true};

constexpr Rule case_crashed{
    .code = "case.crashed",
    .outcome = Outcome::crashed,
    .meaning =
        "The process that ran a case crashed or was killed with SIGKILL, or a GPU kernel faulted.",
    .certainty =
        "Likely hardware or the driver. An out-of-memory kill is reported as case.not-run instead.",
    .remedy = remedy::reboot,
    .on_host = read_host_log,
    .on_disk = remedy::disk,
    .on_link = remedy::link,
    .is_essential = true};

constexpr Rule case_hung{
    .code = "case.hung",
    .outcome = Outcome::hung,
    .meaning = "A case, or the GPU driver, did not respond before its deadline.",
    .certainty = "Likely hardware or the driver. The deadline grows with the size of the work.",
    .remedy = remedy::reboot,
    .on_host = read_host_log,
    .on_disk = remedy::disk,
    .on_link = remedy::link,
    .is_essential = true};

constexpr Rule expect_gpus{
    .code = "expect.gpus",
    .meaning = "Fewer whole GPUs were found than --expect-gpus asks for.",
    .certainty =
        "Sure. The action is fix-software if the other GPUs are present, but were not given to the "
        "job, are divided into slices or are kept for virtual machines.",
    .remedy = find_missing_gpu,
    .is_essential = true};

constexpr Remedy reclaim_gpus{Action::fix_software,
                              "the other GPUs are present, but sliced or kept for virtual "
                              "machines; give them back to the host's driver as whole GPUs"};

constexpr Remedy grant_gpus{Action::fix_software,
                            "the other GPUs are on the bus, but this job was not given them; give "
                            "it all of them, and run it again"};

constexpr Rule case_unsupported{
    .code = "case.unsupported",
    .severity = Severity::unknown,
    .outcome = Outcome::unsupported,
    .meaning =
        "The device or its library does not support the data type or the shape that a case needs.",
    .certainty = "It says nothing about the health of the device.",
    .remedy = {Action::fix_software, "choose another type or size, or install what is missing"},
    .is_essential = true};

constexpr Rule case_not_run{.code = "case.not-run",
                            .severity = Severity::unknown,
                            .outcome = Outcome::not_run,
                            .meaning =
                                "A case did not finish. The cause is too little memory, a missing "
                                "or failing library, or an interrupt.",
                            .certainty = "It says nothing about the health of the device.",
                            .remedy = remedy::run_again,
                            .is_essential = true};

constexpr Rule case_unverified{
    .code = "case.unverified",
    .severity = Severity::unknown,
    .outcome = Outcome::not_run,
    .meaning = "A case ended with no rate, or with samples that were not checked.",
    .certainty = "It says nothing about the health of the device.",
    .remedy = {Action::retest, "run it again"},
    .is_essential = true};

const Rule& rule_for_fault(const Fault& fault) {
  switch (fault.cause) {
    case Fault::Cause::lost: return gpu_lost;
    case Fault::Cause::not_started: return gpu_not_started;
    case Fault::Cause::too_few:
    case Fault::Cause::withheld: return expect_gpus;
    case Fault::Cause::other: break;
  }
  return rule_for(fault.outcome);
}

/// Whether the node has all the expected GPUs, counting those that are sliced or passed through.
bool has_expected_hardware(const Node& node) {
  std::set<std::string> present;
  for (const DeviceInfo& device : node.plan().devices) {
    if (device.is_gpu() && !device.fault) present.insert(device.id().pci_address);
  }
  for (const PciFacts& device : node.pci_devices()) {
    if (device.is_gpu() && is_pass_through(device.driver) && !device.unreachable &&
        !device.virtual_function)
      present.insert(device.pci_address);
  }
  present.erase("");
  const Fields& settings = node.plan().settings;
  return settings.has("expect_gpus") && present.size() >= settings.count("expect_gpus");
}

void report_fault(const Node& node, const Fault& fault, const Place& place,
                  const std::string& message, Findings& findings) {
  Finding& finding = findings.add(rule_for_fault(fault), place, message);
  if (fault.cause == Fault::Cause::withheld) set_remedy(finding, grant_gpus, place.kind);
  if (fault.cause == Fault::Cause::too_few && has_expected_hardware(node))
    set_remedy(finding, reclaim_gpus, place.kind);
}

/// A health check has devices with no case to tell that they are unusable.
void test_idle_devices(const Node& node, Findings& findings) {
  for (const NodeDevice& device : node.devices()) {
    const std::optional<Fault>& fault = device.info->fault;
    if (fault && node.plan().look_back &&
        std::ranges::count(node.plan().cases, device.info->name, &Case::device) == 0)
      report_fault(node, *fault, device.place.before_load("gpus"), fault->reason, findings);
  }
}

/// One finding for each SM or core that erred. More than a few point to what they share.
void report_wrong_answer(const NodeCase& one, Findings& findings) {
  constexpr std::size_t most_named = 4;
  const CaseFacts& facts = one.facts;
  std::string message = one.record.reason;
  if (!facts.replay_file.empty())
    message += fmt::format("; 'hotsoak replay {}' runs it again", facts.replay_file);
  Values rate;
  if (facts.retries) rate = {{"retries", *facts.retries}, {"retries_wrong", facts.retries_wrong}};
  const std::map<std::string, double> units = counts_in(facts.wrong_unit);
  if (units.empty() || units.size() > most_named) {
    findings.add(answer_wrong, one.place, message, rate);
    return;
  }
  for (const auto& [name, count] : units) {
    Place place = one.place;
    (one.device->info->is_gpu() ? place.subject.sm : place.subject.core) =
        static_cast<int>(parse_count(name));
    Values values = units.size() == 1 ? rate : Values();
    values["count"] = count;
    Finding& finding = findings.add(answer_wrong, place, message, std::move(values));
    if (place.subject.sm)
      finding.advice = "take it out of service and have it replaced, even if it passes later";
  }
}

/// The network's rules speak for such a record.
bool ends_a_search(const Record& record) {
  const std::optional<GroupRun>& groups = record.groups;
  return groups && groups->is_complete && record.has_trials();
}

void test_endings(const Node& node, Findings& findings) {
  test_idle_devices(node, findings);
  std::map<std::size_t, const Place*> lost_during;
  for (const NodeReadings& readings : node.readings()) {
    if (!readings.seen->lost) continue;
    findings.add(gpu_lost, readings.place, "the GPU is lost: it has fallen off the bus").rank = 0;
    if (readings.place.case_id) lost_during.emplace(*readings.place.case_id, &readings.place);
  }
  for (const NodeCase& one : node.cases()) {
    const Record& record = one.record;
    for (const std::string& warning : record.warnings)
      findings.add(case_warning, one.place, warning).is_told_by_message = true;
    if (ends_a_search(record)) continue;
    if (const auto lost = lost_during.find(one.planned->id);
        lost != lost_during.end() && verdict_of(record.outcome) == Verdict::fail) {
      // The error is a symptom. A finding of its own would add a second, wrong action.
      findings.add(gpu_lost, *lost->second, record.reason);
    } else if (const std::vector<std::size_t> ranks = ranks_at_fault(one); !ranks.empty()) {
      for (const std::size_t rank : ranks)
        findings.add(rule_for(record.outcome), place_of_rank(node, one, rank), record.reason,
                     {{"rank", static_cast<double>(rank)}});
    } else if (record.outcome == Outcome::wrong) {
      report_wrong_answer(one, findings);
    } else if (const std::optional<Fault>& fault = one.device->info->fault;
               fault && fault->outcome == record.outcome) {
      report_fault(node, *fault, one.place, record.reason, findings);
    } else if (record.outcome != Outcome::passed) {
      findings.add(rule_for(record.outcome), one.place, record.reason);
    } else if (!one.is_verified()) {
      findings.add(case_unverified, one.place, "it gave no verified figure");
    } else if (one.facts.settled == false) {
      findings.add(case_unsettled, one.place,
                   "its speed and temperature had not settled when the time was up",
                   {{"seconds", record.seconds.count()}});
    }
  }
}

void test_stated_pass(fleet::Fleet& all, fleet::Measurement& row) {
  if (row.outcome != Outcome::passed) return;
  if (row.is_unchecked) {
    all.mark(row, case_unverified, "it gave no verified figure");
  } else if (!(row.rate > 0) || !std::isfinite(row.rate)) {
    all.mark(row, answer_wrong,
             std::isnan(row.rate) ? "its rate is NaN or missing"
                                  : fmt::format("its rate is {}", row.rate));
    row.rate = fleet::unknown;
  }
}

}  // namespace

const Rule& rule_for(Outcome outcome) {
  switch (outcome) {
    case Outcome::wrong: return answer_wrong;
    case Outcome::slow: return speed_slow;
    case Outcome::unhealthy: return device_failed;
    case Outcome::crashed: return case_crashed;
    case Outcome::hung: return case_hung;
    case Outcome::unsupported: return case_unsupported;
    case Outcome::not_run: return case_not_run;
    case Outcome::passed: break;
  }
  return case_warning;
}

RuleFamily cases_rules() {
  return {.rules = {&answer_wrong, &case_crashed, &case_hung, &case_unsupported, &case_not_run,
                    &case_unverified, &case_unsettled, &case_warning, &device_failed, &gpu_lost,
                    &gpu_not_started, &expect_gpus},
          .test_node = test_endings,
          .test_row = test_stated_pass};
}

}  // namespace hotsoak
