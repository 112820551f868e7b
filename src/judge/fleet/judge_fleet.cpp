#include "judge/fleet/judge_fleet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/text.hpp"
#include "judge/fleet/host_list.hpp"

namespace hotsoak::fleet {
namespace {

/// Our own runs have done this already, and by each device's own limits.
void judge_heat(Fleet& fleet, const Criteria& criteria) {
  for (Measurement& measured : fleet.measurements) {
    const double celsius = measured.temperature_c;
    const bool is_hot = celsius >= std::min(criteria.temp_warn, criteria.temp_critical);
    if (!is_hot || !fleet.tests[measured.test].is_foreign()) continue;
    const bool is_fault = celsius >= criteria.temp_critical;
    const Id text = fleet.texts.add(
        fmt::format("the temperature reached {:g} C, {} {:g} C", celsius,
                    is_fault ? "and the limit is" : "near the limit of", criteria.temp_critical));
    if (is_fault && (measured.outcome == Outcome::passed || measured.outcome == Outcome::slow)) {
      measured.outcome = Outcome::unhealthy;
      measured.reason = text;
    } else {
      measured.warning = text;
    }
  }
}

/// One remark for each outcome of each device, on its worst case.
void remark_on_outcomes(Fleet& fleet) {
  struct Worst {
    const Measurement* measured = nullptr;
    std::size_t count = 0;
  };
  std::map<std::pair<Id, Outcome>, Worst> found;
  for (const Measurement& measured : fleet.measurements) {
    if (measured.outcome == Outcome::passed || fleet.tests[measured.test].spans_hosts()) continue;
    Worst& worst = found[{measured.device, measured.outcome}];
    if (worst.count++ == 0 || rank_of(measured) < rank_of(*worst.measured))
      worst.measured = &measured;
  }
  for (const auto& [key, worst] : found) {
    const Measurement& measured = *worst.measured;
    const Device& device = fleet.devices[measured.device];
    const std::string reason = fleet.reason_for(measured);
    std::string text =
        fmt::format("{} {}: {}{}{}", device.name, name_of(measured.outcome),
                    fleet.tests[measured.test].title(), reason.empty() ? "" : ": ", reason);
    if (measured.is_injected) text += " (the fault was injected)";
    if (worst.count > 1) text += fmt::format(" (and {})", counted(worst.count - 1, "more case"));
    fleet.hosts[device.host].remarks.push_back({.verdict = verdict_of(measured.outcome),
                                                .kind = std::string(name_of(measured.outcome)),
                                                .text = std::move(text),
                                                .rank = rank_of(measured)});
  }
}

void pass_on_warnings(Fleet& fleet) {
  // Their figures differ from case to case, and their point does not.
  constexpr std::size_t most_for_a_device = 3;
  std::map<Id, std::set<Id>> given;
  for (const Measurement& measured : fleet.measurements) {
    if (measured.warning == none) continue;
    std::set<Id>& own = given[measured.device];
    if (own.size() == most_for_a_device || !own.insert(measured.warning).second) continue;
    const Test& test = fleet.tests[measured.test];
    fleet.hosts[fleet.host_of(measured)].remarks.push_back(
        {.kind = "warning",
         .text = fmt::format("{} {}: {}", fleet.devices[measured.device].name, test.family(),
                             fleet.texts[measured.warning])});
  }
}

void add_notes(Fleet& fleet) {
  std::size_t unjudged = 0;
  std::size_t foreign = 0;
  std::vector<bool> has_gpu(fleet.hosts.size());
  std::vector<bool> has_cpu(fleet.hosts.size());
  for (const Measurement& measured : fleet.measurements) {
    if (measured.outcome == Outcome::passed && std::isnan(measured.share_of_expected)) ++unjudged;
    if (fleet.tests[measured.test].is_foreign()) ++foreign;
    (fleet.devices[measured.device].is_gpu() ? has_gpu : has_cpu)[fleet.host_of(measured)] = true;
  }
  std::vector<std::string> without_gpu;
  for (Id host = 0; host < fleet.hosts.size(); ++host) {
    if (has_cpu[host] && !has_gpu[host]) without_gpu.push_back(fleet.hosts[host].name);
  }
  if (!without_gpu.empty())
    fleet.notes.push_back("no GPU tested on " + brief_host_list(std::move(without_gpu)));
  if (unjudged > 0)
    fleet.notes.push_back(
        fmt::format("speed was not judged in {}, for lack of a peer or a reference",
                    counted(unjudged, "result")));
  const auto lacks_model = [](const Test& test) {
    return test.model.empty() && test.found.hosts > 1;
  };
  if (std::ranges::any_of(fleet.tests, lacks_model))
    fleet.notes.emplace_back(
        "some results name no model, as torch-hammer's summaries do not, so their devices are "
        "taken to be alike");
  if (foreign > 0)
    fleet.notes.emplace_back(
        "torch-hammer's formats do not say whether answers were checked, so only speed and sensors "
        "are judged in them");
}

Verdict put_in_order(std::vector<Remark>& remarks) {
  std::ranges::stable_sort(remarks, is_worse);
  // Each rank of a host, and each of its runs, can say the same.
  std::set<std::string> seen;
  std::erase_if(remarks, [&](const Remark& remark) { return !seen.insert(remark.text).second; });
  return remarks.empty() ? Verdict::pass : remarks.front().verdict;
}

}  // namespace

Fleet judge_fleet(Fleet fleet, const Criteria& criteria) {
  judge_heat(fleet, criteria);
  compare_with_peers(fleet, criteria);
  remark_on_outcomes(fleet);
  blame_between_hosts(fleet);
  pass_on_warnings(fleet);
  find_gaps(fleet, criteria);
  find_oddities(fleet);
  add_notes(fleet);
  fleet.verdict = fleet.hosts.empty() ? Verdict::inconclusive : put_in_order(fleet.remarks);
  for (Host& host : fleet.hosts) {
    host.verdict = put_in_order(host.remarks);
    fleet.verdict = std::max(fleet.verdict, host.verdict);
  }
  return fleet;
}

}  // namespace hotsoak::fleet
