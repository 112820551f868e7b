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
        "A host's devices ran fewer than half as many tests as those of most similar hosts, or ran "
        "for a much shorter time. A new GPU is compared with the one that it replaced.",
    .certainty = "It says nothing about the hardware, but a pass on this host proves much less.",
    .remedy = {Action::retest, "run the same profile on it as on the others"},
    .threshold = Threshold{
        .name = "percent",
        .usual = 20,
        .help = "The shortest acceptable time under load, in percent of the other hosts' time",
        .most = 100}};

constexpr Rule part_moved{
    .code = "part.moved",
    .severity = Severity::warning,
    .meaning = "A GPU that had a fault in one host was taken out, and is now in another.",
    .certainty = "Unsure. The first host's slot may have caused the fault.",
    .remedy = {Action::watch, "follow it with 'hotsoak history --device SERIAL'"}};

/// What a host's devices went through. Running the same again adds nothing.
struct Effort {
  /// By slot, and by workload and type: the longest that one run gave it.
  std::map<std::pair<Id, Id>, double> seconds_of_test;

  [[nodiscard]] double tests() const { return static_cast<double>(seconds_of_test.size()); }
  /// Devices run side by side, so this is the mean over them.
  [[nodiscard]] double seconds() const {
    std::set<Id> slots;
    double total = 0;
    for (const auto& [test, time] : seconds_of_test) {
      slots.insert(test.first);
      total += time;
    }
    return total / static_cast<double>(std::max<std::size_t>(slots.size(), 1));
  }
};

/// For each test, a number that is equal for one workload and type.
std::vector<Id> families_of(const Fleet& fleet) {
  Texts families;
  std::vector<Id> family_of;
  family_of.reserve(fleet.tests.size());
  for (const Test& test : fleet.tests) family_of.push_back(families.add(test.family()));
  return family_of;
}

/// For each device, a number that its replacement shares.
std::vector<Id> slots_of(const Fleet& fleet) {
  Texts slots;
  std::vector<Id> slot_of;
  slot_of.reserve(fleet.devices.size());
  for (const Device& device : fleet.devices) {
    const std::string address = device.id.value_or(DeviceId{}).pci_address;
    slot_of.push_back(slots.add(address.empty() ? device.name : address));
  }
  return slot_of;
}

struct Totals {
  double tests = 0;
  double seconds = 0;
};

/// By host. One host at a time, since a fleet has millions of results.
std::vector<Totals> efforts_of_hosts(const Fleet& fleet) {
  const std::vector<Id> family_of = families_of(fleet);
  const std::vector<Id> slot_of = slots_of(fleet);
  std::vector<std::vector<Id>> results(fleet.hosts.size());
  for (Id place = 0; place < fleet.measurements.size(); ++place) {
    const Measurement& measured = fleet.measurements[place];
    if (!measured.is_injected && measured.rate > 0 && !fleet.tests[measured.test].spans_hosts() &&
        fleet.hosts[fleet.host_of(measured)].kind != none)
      results[fleet.host_of(measured)].push_back(place);
  }
  std::vector<Totals> totals;
  totals.reserve(results.size());
  for (const std::vector<Id>& own : results) {
    Effort effort;
    std::map<std::array<Id, 3>, double> in_run;
    for (const Id place : own) {
      const Measurement& measured = fleet.measurements[place];
      const double so_far = in_run[{measured.run, measured.device, measured.test}] +=
          measured.seconds;
      double& longest =
          effort.seconds_of_test[{slot_of[measured.device], family_of[measured.test]}];
      longest = std::max(longest, so_far);
    }
    totals.push_back({effort.tests(), effort.seconds()});
  }
  return totals;
}

/// The most that over half of them reach; of two, the greater.
double usual_among(std::span<const Id> hosts, std::span<const Totals> efforts,
                   double Totals::* amount) {
  std::vector<double> amounts;
  for (const Id host : hosts) amounts.push_back(efforts[host].*amount);
  std::ranges::sort(amounts);
  return amounts.size() == 2 ? amounts.back() : amounts[(amounts.size() - 1) / 2];
}

void compare_efforts(const Fleet& fleet, std::span<const Id> alike, std::span<const Totals> efforts,
                     const std::set<std::string>& has_a_reason, Findings& findings) {
  const double tests = usual_among(alike, efforts, &Totals::tests);
  const double seconds = usual_among(alike, efforts, &Totals::seconds);
  const double share = findings.threshold(missing_work) / 100;
  // A case that stops once it is stable can be two seconds shorter by chance.
  const double least_seconds = std::clamp(seconds - 2, 0.0, seconds * share);
  for (const Id host : alike) {
    const Totals& own = efforts[host];
    const bool has_few_tests = 2 * own.tests < tests && share > 0;
    if (has_a_reason.contains(fleet.hosts[host].name) ||
        (!has_few_tests && own.seconds >= least_seconds))
      continue;
    findings
        .add(missing_work, fleet.place_of_host(host),
             fmt::format("its devices ran {} in {} each, and those of similar hosts {:g} in {}",
                         counted(static_cast<std::size_t>(own.tests), "test"),
                         format_duration(Seconds(own.seconds)), tests,
                         format_duration(Seconds(seconds))),
             {{"count", own.tests},
              {"limit", tests / 2},
              {"seconds", own.seconds},
              {"limit_seconds", least_seconds}})
        .rank = 0.25;
  }
}

void find_untested_gpus(const Fleet& fleet, Findings& findings) {
  std::map<std::pair<Id, std::string_view>, std::set<Id>> families_run;
  const auto key_of = [&](Id device) {
    return std::pair<Id, std::string_view>(fleet.devices[device].host,
                                           fleet.devices[device].serial);
  };
  std::vector<Id> replaced;
  for (Id id = 0; id < fleet.devices.size(); ++id) {
    const Id next = fleet.devices[id].replaced_by;
    if (next == none || fleet.devices[next].replaced_by != none) continue;
    replaced.push_back(id);
    for (const Id gpu : {id, next}) families_run.try_emplace(key_of(gpu));
  }
  if (replaced.empty()) return;
  const std::vector<Id> family_of = families_of(fleet);
  for (const auto* results : {&fleet.measurements, &fleet.closed_measurements}) {
    for (const Measurement& measured : *results) {
      const auto own = families_run.find(key_of(measured.device));
      if (own != families_run.end() && measured.rate > 0)
        own->second.insert(family_of[measured.test]);
    }
  }
  for (const Id id : replaced) {
    const Device& old = fleet.devices[id];
    const std::size_t before = families_run[key_of(id)].size();
    if (const std::size_t now = families_run[key_of(old.replaced_by)].size(); 2 * now < before)
      findings.add(
          missing_work, fleet.place_of(old.replaced_by),
          fmt::format("it has run {}, and {} before it ran {}", counted(now, "test"), old.serial,
                      before),
          {{"count", static_cast<double>(now)}, {"limit", static_cast<double>(before) / 2}});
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
  const std::vector<Totals> efforts = efforts_of_hosts(fleet);
  std::map<std::pair<Id, double>, std::vector<Id>> by_kind;
  for (Id id = 0; id < fleet.hosts.size(); ++id) {
    const Host& host = fleet.hosts[id];
    if (host.kind != none && efforts[id].tests > 0)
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
