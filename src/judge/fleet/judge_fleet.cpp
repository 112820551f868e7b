#include "judge/fleet/judge_fleet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/text.hpp"
#include "judge/fleet/replacements.hpp"
#include "judge/fleet/sign_off.hpp"
#include "judge/fleet/stated_findings.hpp"
#include "model/host_list.hpp"

namespace hotsoak::fleet {
namespace {

/// Unicode has several ways to write one letter, and host_key knows only ASCII.
void add_note_on_host_names(Fleet& fleet) {
  std::vector<std::string> unusual;
  for (const Host& host : fleet.hosts) {
    if (std::ranges::any_of(host.name, [](unsigned char byte) { return byte > 0x7f; }))
      unusual.push_back(host.name);
  }
  if (!unusual.empty())
    fleet.notes.push_back(
        "these host names are not ASCII, so another spelling of one counts as another host: " +
        brief_host_list(std::move(unusual)));
}

void add_notes_on_repairs(Fleet& fleet) {
  std::set<std::string> known;
  for (const Host& host : fleet.hosts) known.insert(host_key(host.name));
  std::vector<std::string> unknown_hosts;
  for (const Repair& repair : fleet.repairs) {
    if (!known.contains(host_key(repair.host))) unknown_hosts.push_back(repair.host);
  }
  if (!unknown_hosts.empty())
    fleet.notes.push_back("there are repairs and no results of " +
                          brief_host_list(std::move(unknown_hosts)));
}

void add_notes(Fleet& fleet) {
  add_note_on_host_names(fleet);
  add_notes_on_repairs(fleet);
  std::vector<bool> has_gpu(fleet.hosts.size());
  std::vector<bool> has_cpu(fleet.hosts.size());
  for (const Measurement& measured : fleet.measurements)
    (fleet.devices[measured.device].is_gpu() ? has_gpu : has_cpu)[fleet.host_of(measured)] = true;
  std::vector<std::string> without_gpu;
  for (Id host = 0; host < fleet.hosts.size(); ++host) {
    if (has_cpu[host] && !has_gpu[host]) without_gpu.push_back(fleet.hosts[host].name);
  }
  if (!without_gpu.empty())
    fleet.notes.push_back("no GPU tested on " + brief_host_list(std::move(without_gpu)));
  if (const std::size_t unjudged = fleet.count_unjudged(); unjudged > 0)
    fleet.notes.push_back(
        fmt::format("speed was not judged in {}, for lack of a peer or a reference",
                    counted(unjudged, "result")));
  const auto lacks_model = [](const Test& test) {
    return test.model.empty() && test.found.hosts > 1;
  };
  if (std::ranges::any_of(fleet.tests, lacks_model))
    fleet.notes.emplace_back(
        "some results name no model, as torch-hammer's summaries do not, so their devices are "
        "assumed to be identical");
  if (std::ranges::any_of(fleet.tests, &Test::is_foreign))
    fleet.notes.emplace_back(
        "torch-hammer's formats do not say whether answers were checked, so only speed and sensors "
        "are judged in them");
}

/// A version that a host has since changed differs from nothing.
void drop_outdated_facts(Fleet& fleet) {
  std::map<std::pair<Id, Id>, UtcTime> starts;
  for (const Run& run : fleet.runs) starts[{run.host, run.name}] = run.started;
  const auto time_of = [&](const Fact& fact) { return starts[{fact.host, fact.run}]; };
  std::map<std::tuple<Id, Id, Id>, UtcTime> latest;
  for (const Fact& fact : fleet.facts) {
    UtcTime& time = latest[{fact.host, fact.device, fact.subject}];
    time = std::max(time, time_of(fact));
  }
  std::erase_if(fleet.facts, [&](const Fact& fact) {
    return (fact.device != none && fleet.devices[fact.device].replaced_by != none) ||
           time_of(fact) < latest[{fact.host, fact.device, fact.subject}];
  });
}

Verdict put_in_order(std::vector<Finding>& findings) {
  // Of several runs that say the same, the latest speaks.
  std::ranges::stable_sort(findings, std::greater(), &Finding::time);
  std::ranges::stable_sort(findings, is_worse);
  // Each rank of a host, and each of its runs, can say the same.
  std::set<std::string> seen;
  std::erase_if(findings,
                [&](const Finding& finding) { return !seen.insert(describe(finding)).second; });
  return verdict_of(findings);
}

/// Leaves in the fleet's own list only those that blame no one host.
void hand_to_hosts(Fleet& fleet) {
  for (Finding& finding : std::exchange(fleet.findings, {})) {
    if (finding.subject.host.empty()) {
      fleet.findings.push_back(std::move(finding));
    } else {
      const Id host = fleet.host_id(finding.subject.host);
      fleet.hosts[host].findings.push_back(std::move(finding));
    }
  }
  fleet.verdict = put_in_order(fleet.findings);
  for (const Finding& finding : fleet.findings) {
    for (const LinkEnd& end : finding.subject.ends) {
      const Id host = fleet.host_id(end.host);
      fleet.hosts[host].bad_links.push_back(describe(finding));
    }
  }
}

}  // namespace

Fleet judge_fleet(Fleet fleet) {
  find_replacements(fleet);
  if (has_history(fleet)) {
    // Only its marks are kept, since the findings may be of results that are about to be closed.
    std::vector<Finding> for_now;
    Findings provisional(fleet.policy, for_now);
    agreement_rules().test_fleet(fleet, provisional);
    peers_rules().test_fleet(fleet, provisional);
    close_mended_faults(fleet);
    drop_outdated_facts(fleet);
  }
  for (const auto* list : {&fleet.run_findings, &fleet.search_findings}) {
    for (const RunFinding& found : *list) {
      if (found.finding.status != FindingStatus::closed) fleet.findings.push_back(found.finding);
    }
  }
  Findings findings(fleet.policy, fleet.findings);
  for (const RuleFamily& family : rule_families()) {
    if (family.test_fleet != nullptr) family.test_fleet(fleet, findings);
  }
  add_stated_findings(fleet, findings);
  add_notes(fleet);
  hand_to_hosts(fleet);
  if (fleet.hosts.empty()) fleet.verdict = Verdict::inconclusive;
  for (Host& host : fleet.hosts) {
    host.verdict = put_in_order(host.findings);
    fleet.verdict = std::max(fleet.verdict, host.verdict);
  }
  return fleet;
}

}  // namespace hotsoak::fleet
