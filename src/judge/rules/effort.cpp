// Hosts and parts that were tested too little for a pass to mean what their peers' does.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "judge/findings.hpp"
#include "judge/fleet/fleet.hpp"
#include "judge/fleet/replacements.hpp"

namespace hotsoak::fleet {
namespace {

constexpr Rule missing_work{
    .code = "missing.work",
    .severity = Severity::unknown,
    .meaning =
        "A host ran under half as many kinds of test as most like hosts, or for a much shorter "
        "time. A new GPU that has had no load counts too.",
    .certainty = "It says nothing about the hardware, but its pass would prove much less.",
    .remedy = {Action::retest, "run the same profile on it as on the others"},
    .threshold = Threshold{.name = "percent",
                           .usual = 20,
                           .help = "The least share of their time under load",
                           .most = 100}};

constexpr Rule part_moved{
    .code = "part.moved",
    .severity = Severity::warning,
    .meaning = "A GPU that had a fault in one host was taken out, and is now in another.",
    .certainty = "Unsure. The fault can have been the first host's slot.",
    .remedy = {Action::watch, "follow it with 'hotsoak history --device SERIAL'"}};

/// What a host's CPU, or its GPUs, went through. Running the same again adds nothing.
struct Effort {
  /// For each workload and type, the longest that any device had it in one run.
  std::map<Id, double> seconds_of_family;

  [[nodiscard]] double kinds() const { return static_cast<double>(seconds_of_family.size()); }
  [[nodiscard]] double seconds() const {
    double total = 0;
    for (const auto& [family, time] : seconds_of_family) total += time;
    return total;
  }
};

std::vector<Effort> efforts_of_hosts(const Fleet& fleet) {
  Texts families;
  std::vector<Id> family_of;
  for (const Test& test : fleet.tests) family_of.push_back(families.add(test.family()));
  struct Stretch {
    Id test = none;
    Id run = none;
    double seconds = 0;
  };
  std::vector<Stretch> latest(fleet.devices.size());
  std::vector<Effort> efforts(fleet.hosts.size());
  const auto add = [&](const Measurement& measured) {
    if (measured.is_injected || !(measured.rate > 0) || fleet.tests[measured.test].spans_hosts())
      return;
    // A run's repeats of one case lie together.
    Stretch& stretch = latest[measured.device];
    if (stretch.test != measured.test || stretch.run != measured.run)
      stretch = {.test = measured.test, .run = measured.run};
    stretch.seconds += measured.seconds;
    const Id family =
        (2 * family_of[measured.test]) + (fleet.devices[measured.device].is_gpu() ? 1 : 0);
    double& longest = efforts[fleet.host_of(measured)].seconds_of_family[family];
    longest = std::max(longest, stretch.seconds);
  };
  std::ranges::for_each(fleet.measurements, add);
  return efforts;
}

/// The most that over half of them reach; of two, the greater.
double usual_among(std::span<const Id> hosts, const auto& amount_of) {
  std::vector<double> amounts;
  for (const Id host : hosts) amounts.push_back(amount_of(host));
  std::ranges::sort(amounts);
  return amounts[amounts.size() / 2];
}

void compare_efforts(const Fleet& fleet, std::span<const Id> alike, std::span<const Effort> efforts,
                     const std::set<std::string>& has_a_reason, Findings& findings) {
  const double kinds = usual_among(alike, [&](Id host) { return efforts[host].kinds(); });
  const double seconds = usual_among(alike, [&](Id host) { return efforts[host].seconds(); });
  // A case that stops once it is stable can be this much shorter by chance.
  const double least_seconds =
      std::min(seconds * findings.threshold(missing_work) / 100, seconds - 2);
  for (const Id host : alike) {
    const Effort& own = efforts[host];
    const bool has_few_kinds = 2 * own.kinds() < kinds && findings.threshold(missing_work) > 0;
    if (has_a_reason.contains(fleet.hosts[host].name) ||
        (!has_few_kinds && own.seconds() >= least_seconds))
      continue;
    findings
        .add(missing_work, fleet.place_of_host(host),
             fmt::format("it ran {} for {}, and like hosts ran {:g} for {}",
                         counted(own.seconds_of_family.size(), "kind") + " of test",
                         format_duration(Seconds(own.seconds())), kinds,
                         format_duration(Seconds(seconds))),
             {{"count", own.kinds()},
              {"limit", kinds / 2},
              {"seconds", own.seconds()},
              {"limit_seconds", std::max(least_seconds, 0.0)}})
        .rank = 0.25;
  }
}

void find_untested_gpus(const Fleet& fleet, Findings& findings) {
  std::vector<bool> is_tested(fleet.devices.size());
  for (const auto* results : {&fleet.measurements, &fleet.closed_measurements}) {
    for (const Measurement& measured : *results)
      is_tested[measured.device] = is_tested[measured.device] || measured.rate > 0;
  }
  for (Id id = 0; id < fleet.devices.size(); ++id) {
    const Device& old = fleet.devices[id];
    if (old.replaced_by == none || !is_tested[id]) continue;
    const Device& next = fleet.devices[old.replaced_by];
    const auto has_tested_it = [&](Id other) {
      return is_tested[other] && fleet.devices[other].serial == next.serial;
    };
    if (next.replaced_by == none &&
        std::ranges::none_of(fleet.hosts[old.host].devices, has_tested_it))
      findings.add(missing_work, fleet.place_of(old.replaced_by),
                   fmt::format("it has taken the place of {}, and has had no load", old.serial));
  }
}

void find_moved_gpus(const Fleet& fleet, Findings& findings) {
  for (const ClosedFault& fault : fleet.closed) {
    const Subject& subject = fault.finding.subject;
    if (fault.new_serial.empty() || fault.finding.severity != Severity::fault) continue;
    for (Id id = 0; id < fleet.devices.size(); ++id) {
      const Device& device = fleet.devices[id];
      const auto was_there_before = [&](Id run) {
        return utc_text(fleet.runs[run].started) <= fault.finding.time &&
               std::ranges::count(fleet.runs[run].sightings, id, &Sighting::device) > 0;
      };
      if (device.serial == subject.serial && device.replaced_by == none &&
          is_same_gpu(device.id.value_or(DeviceId{}), gpu_of(subject)) &&
          device.last_seen > fault.mended - Seconds(86'400) &&
          std::ranges::none_of(fleet.hosts[device.host].runs, was_there_before))
        findings.add(part_moved, fleet.place_of(id),
                     fmt::format("it had {} in {} at {}", fault.finding.code, subject.host,
                                 fault.finding.time));
    }
  }
}

void test_efforts(Fleet& fleet, Findings& findings) {
  std::set<std::string> has_a_reason;
  for (const Finding& finding : fleet.findings) {
    if (finding.severity > Severity::warning) has_a_reason.insert(finding.subject.host);
  }
  const std::vector<Effort> efforts = efforts_of_hosts(fleet);
  std::map<std::pair<Id, double>, std::vector<Id>> by_kind;
  for (Id id = 0; id < fleet.hosts.size(); ++id) {
    const Host& host = fleet.hosts[id];
    if (host.kind != none && efforts[id].kinds() > 0)
      by_kind[{host.kind, host.hardware.gpus.value_or(0)}].push_back(id);
  }
  for (const auto& [kind, alike] : by_kind)
    compare_efforts(fleet, alike, efforts, has_a_reason, findings);
  find_untested_gpus(fleet, findings);
  find_moved_gpus(fleet, findings);
}

}  // namespace
}  // namespace hotsoak::fleet

hotsoak::RuleFamily hotsoak::effort_rules() {
  return {.rules = {&fleet::missing_work, &fleet::part_moved}, .test_fleet = fleet::test_efforts};
}
