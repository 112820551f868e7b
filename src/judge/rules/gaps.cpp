// Hosts, GPUs and cases that should have results and have none.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "base/text.hpp"
#include "judge/fleet/fleet.hpp"
#include "judge/rules/cases.hpp"
#include "model/host_list.hpp"

namespace hotsoak::fleet {
namespace {

constexpr Rule missing_host{
    .code = "missing.host",
    .severity = Severity::unknown,
    .meaning = "A host that was expected, or that took part in a job, has no result of its own.",
    .certainty = "Unsure. The host may be down, or its job may not have started.",
    .remedy = {Action::retest, "run the check on it"}};

constexpr Rule missing_gpus{
    .code = "missing.gpus",
    .severity = Severity::unknown,
    .meaning = "A host has results for fewer GPUs than most hosts with that model.",
    .certainty =
        "Unsure. A GPU may have fallen off the bus, or may not have been allocated to the job.",
    .remedy = {Action::retest, "run the check on it with --expect-gpus"}};

constexpr Rule missing_cases{
    .code = "missing.cases",
    .severity = Severity::unknown,
    .meaning = "A device has no result for a workload that its peers ran.",
    .certainty = "Unsure. A failed torch-hammer run writes no row, and a CSV can be truncated.",
    .remedy = {Action::retest, "run the same check on every host"}};

constexpr Rule missing_by_design{
    .code = "missing.by-design",
    .severity = Severity::warning,
    .meaning =
        "A host has fewer GPUs or cases than most hosts. Either it ran all the cases in its plan, "
        "or several hosts have the same number of GPUs.",
    .certainty = "Likely no fault. Clusters mix hosts of two, four and eight GPUs.",
    .remedy = {Action::none, ""}};

/// A scheduler's list has short names where a host may know itself by its full one.
void add_absent_hosts(Fleet& fleet, Findings& findings) {
  const auto short_name = [](const std::string& name) { return name.substr(0, name.find('.')); };
  std::set<std::string> whole;
  std::set<std::string> shortened;
  for (const Host& host : fleet.hosts) {
    whole.insert(host_key(host.name));
    shortened.insert(short_name(host_key(host.name)));
  }
  for (const std::string& name : fleet.expected_hosts) {
    const std::string key = host_key(name);
    if (!whole.contains(key) && !shortened.contains(key) && !whole.contains(short_name(key)))
      findings
          .add(missing_host, fleet.place_of_host(fleet.host_id(name)),
               "missing: it was expected, and there is no result from it")
          .rank = 0;
  }
}

/// Results of one kind name their cases alike: ours, torch-hammer's, and its plain log's, which
/// give no type.
int kind_of(const Test& test) {
  if (!test.is_foreign()) return 0;
  return test.params.has("dtype") ? 1 : 2;
}

/// For each device, the families of its own cases of that kind, ascending. Those that never gave a
/// rate, such as faults before any load, are nothing to lack.
std::vector<std::vector<Id>> families_of_devices(const Fleet& fleet, int kind, Texts& names) {
  std::set<std::string> rated;
  for (const Test& test : fleet.tests) {
    if (!test.unit.empty()) rated.insert(test.family());
  }
  std::vector<Id> family_of;
  for (const Test& test : fleet.tests) {
    // What several devices run together is recorded on only the first.
    const bool counts = test.reach == Reach::device && !test.params.has("members") &&
                        kind_of(test) == kind && rated.contains(test.family());
    family_of.push_back(counts ? names.add(test.family()) : none);
  }
  std::vector<std::vector<Id>> families(fleet.devices.size());
  for (const Measurement& measured : fleet.measurements) {
    const Id family = family_of[measured.test];
    if (family == none) continue;
    std::vector<Id>& own = families[measured.device];
    const auto place = std::ranges::lower_bound(own, family);
    if (place == own.end() || *place != family) own.insert(place, family);
  }
  return families;
}

void find_missing_cases(const Fleet& fleet, const Texts& names, std::span<const Id> alike,
                        const std::vector<std::vector<Id>>& families, Findings& findings) {
  std::map<Id, std::size_t> holders;
  std::size_t fullest = 0;
  for (const Id device : alike) {
    fullest = std::max(fullest, families[device].size());
    for (const Id family : families[device]) ++holders[family];
  }
  std::erase_if(holders, [&](const auto& family) { return 2 * family.second < alike.size(); });
  for (const Id device : alike) {
    std::vector<std::string_view> lacking;
    for (const auto& [family, count] : holders) {
      const bool is_usual = 2 * count > alike.size() || families[device].size() < fullest;
      if (is_usual && !std::ranges::binary_search(families[device], family))
        lacking.push_back(names[family]);
    }
    if (lacking.empty()) continue;
    constexpr std::size_t most_named = 4;
    const std::size_t named = std::min(lacking.size(), most_named);
    findings
        .add(fleet.devices[device].is_planned ? missing_by_design : missing_cases,
             fleet.place_of(device),
             fmt::format(
                 "it has no result for {}{}, which its peers have",
                 fmt::join(std::span(lacking).first(named), ", "),
                 named < lacking.size() ? fmt::format(" and {} more", lacking.size() - named) : ""),
             {{"count", static_cast<double>(lacking.size())}})
        .rank = 0.5;
  }
}

/// A GPU that has fallen off the bus is in no plan.
void find_missing_gpus(Fleet& fleet, std::string_view model, const std::set<Id>& alike,
                       Findings& findings) {
  std::map<Id, std::size_t> gpus_of_host;
  // A GPU's number shifts while another is lost, and a new one has its predecessor's slot.
  std::set<std::pair<Id, std::string>> slots;
  for (const Id id : alike) {
    const Device& gpu = fleet.devices[id];
    const DeviceId known = gpu.id.value_or(DeviceId{});
    const bool is_whole = !known.pci_address.empty() && !known.uuid.starts_with("MIG-");
    if (!is_whole || slots.emplace(gpu.host, known.pci_address).second) ++gpus_of_host[gpu.host];
  }
  std::map<std::size_t, std::size_t, std::greater<>> hosts_with_count;
  for (const auto& [host, count] : gpus_of_host) ++hosts_with_count[count];
  const auto [usual, hosts] =
      *std::ranges::max_element(hosts_with_count, {}, [](const auto& one) { return one.second; });
  std::set<std::string> has_absent_gpu;
  for (const Finding& finding : fleet.findings) {
    if (finding.code == gpu_lost.code || finding.code == gpu_not_started.code)
      has_absent_gpu.insert(finding.subject.host);
  }
  std::vector<std::string> partly_granted;
  for (const auto& [host, count] : gpus_of_host) {
    const Host& own = fleet.hosts[host];
    // What is installed is compared elsewhere.
    if (count >= usual || has_absent_gpu.contains(own.name) ||
        own.hardware.gpus.value_or(HUGE_VAL) <= static_cast<double>(count))
      continue;
    if (own.has_chosen_gpus && own.hardware.gpus) {
      partly_granted.push_back(own.name);
      continue;
    }
    constexpr std::size_t one_in = 5;
    const bool is_a_type_of_node = usual % count == 0 && hosts_with_count[count] > 1 &&
                                   hosts_with_count[count] * one_in >= hosts;
    findings
        .add(is_a_type_of_node ? missing_by_design : missing_gpus, fleet.place_of_host(host),
             fmt::format("it has results for {}, and other hosts with {} have {}",
                         counted(count, "GPU"), model.empty() ? "GPUs" : model, usual),
             {{"count", static_cast<double>(count)}, {"limit", static_cast<double>(usual)}})
        .rank = 0.25;
  }
  if (!partly_granted.empty())
    fleet.notes.push_back("only some of the GPUs were granted and tested on " +
                          brief_host_list(std::move(partly_granted)));
}

/// A host that was only the end of a link has done enough, if that is all that most did.
void find_silent_hosts(const Fleet& fleet, Findings& findings) {
  std::set<std::string> has_a_reason;
  for (const Finding& finding : fleet.findings) {
    if (finding.severity > Severity::warning) has_a_reason.insert(finding.subject.host);
  }
  std::vector<bool> has_own(fleet.hosts.size());
  const auto members =
      fleet.hosts | std::views::transform([](const Host& host) { return !host.member_of.empty(); });
  std::vector<bool> is_an_end(members.begin(), members.end());
  std::vector<bool> has_injected(fleet.hosts.size());
  for (const Measurement& measured : fleet.measurements) {
    if (measured.is_injected) has_injected[fleet.host_of(measured)] = true;
    // A planted fault says nothing about its host.
    if (measured.is_injected && measured.outcome != Outcome::unhealthy) continue;
    if (!fleet.tests[measured.test].spans_hosts()) {
      has_own[fleet.host_of(measured)] = true;
    } else if (verdict_of(measured.outcome) != Verdict::inconclusive) {
      is_an_end[fleet.host_of(measured)] = true;
      if (measured.far_device != none) is_an_end[fleet.devices[measured.far_device].host] = true;
    }
  }
  const bool own_are_usual = 2 * std::ranges::count(has_own, true) >= std::ssize(has_own);
  const bool has_any_load = std::ranges::any_of(
      fleet.measurements, [](const Measurement& measured) { return measured.rate > 0; });
  for (Id id = 0; id < fleet.hosts.size(); ++id) {
    const bool has_health_check = std::ranges::any_of(
        fleet.hosts[id].runs, [&](Id run) { return fleet.runs[run].is_health_check; });
    if (has_own[id] || (has_health_check && !has_any_load) || (is_an_end[id] && !own_are_usual) ||
        has_a_reason.contains(fleet.hosts[id].name))
      continue;
    const char* otherwise = has_health_check ? "missing: it has had only health checks, and no load"
                                             : "missing: it has no result of its own";
    findings
        .add(missing_host, fleet.place_of_host(id),
             has_injected[id] ? "missing: all its results are of injected faults" : otherwise)
        .rank = 0;
  }
}

void test_gaps(Fleet& fleet, Findings& findings) {
  find_silent_hosts(fleet, findings);
  std::map<Id, std::set<Id>> gpus_by_model;
  for (const int kind : {0, 1, 2}) {
    Texts names;
    const std::vector<std::vector<Id>> families = families_of_devices(fleet, kind, names);
    std::map<std::pair<bool, Id>, std::vector<Id>> by_model;
    for (Id id = 0; id < fleet.devices.size(); ++id) {
      const Device& device = fleet.devices[id];
      if (families[id].empty()) continue;
      if (device.replaced_by == none) by_model[{device.is_gpu(), device.model}].push_back(id);
      if (device.is_gpu()) gpus_by_model[device.model].insert(id);
    }
    for (const auto& [model, alike] : by_model)
      find_missing_cases(fleet, names, alike, families, findings);
  }
  for (const auto& [model, alike] : gpus_by_model)
    find_missing_gpus(fleet, fleet.texts[model], alike, findings);
  add_absent_hosts(fleet, findings);
}

}  // namespace
}  // namespace hotsoak::fleet

hotsoak::RuleFamily hotsoak::gaps_rules() {
  return {.rules = {&fleet::missing_host, &fleet::missing_gpus, &fleet::missing_cases,
                    &fleet::missing_by_design},
          .test_fleet = fleet::test_gaps};
}
