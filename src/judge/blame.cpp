#include "judge/blame.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace hotsoak {
namespace {

std::vector<std::string> ends_of(const Case& planned) {
  std::vector<std::string> ends{planned.device};
  ends.insert(ends.end(), planned.partners().begin(), planned.partners().end());
  return ends;
}

void move_to(const DeviceInfo& gpu, Record& record) {
  if (gpu.name == record.device) return;
  record.details.set("measured_from", record.device);
  record.reason = fmt::format("from {}, {}", record.device, record.reason);
  record.device = gpu.name;
  record.model = gpu.model;
  record.telemetry = {};
}

/// Moves to each GPU the failures of two-ended links that it has with two others or more.
void blame_common_ends(const Plan& plan, std::vector<Record*>& failures) {
  for (;;) {
    std::map<std::string, std::set<std::string>> bad_neighbours;
    for (const Record* record : failures) {
      const std::vector<std::string> ends = ends_of(plan.cases[record->case_id]);
      if (ends.size() != 2) continue;
      bad_neighbours[ends[0]].insert(ends[1]);
      bad_neighbours[ends[1]].insert(ends[0]);
    }
    const auto worst = std::ranges::max_element(bad_neighbours, {},
                                                [](const auto& gpu) { return gpu.second.size(); });
    if (worst == bad_neighbours.end() || worst->second.size() < 2) return;
    std::erase_if(failures, [&](Record* record) {
      if (std::ranges::count(ends_of(plan.cases[record->case_id]), worst->first) == 0) return false;
      move_to(plan.device(worst->first), *record);
      record->reason += fmt::format("; {} is common to bad links with {} GPUs", worst->first,
                                    worst->second.size());
      return true;
    });
  }
}

}  // namespace

void blame_links(const Plan& plan, std::span<Record> results) {
  std::map<std::string, std::set<Outcome>> own_failures;
  std::vector<Record*> failures;
  for (Record& record : results) {
    if (verdict_of(record.outcome) != Verdict::fail) continue;
    const Case& planned = plan.cases.at(record.case_id);
    if (planned.partners().empty() && !planned.spans_ranks()) {
      own_failures[record.device].insert(record.outcome);
    } else if (record.outcome == Outcome::unhealthy && record.details.has("sensors_of")) {
      const Telemetry seen = record.telemetry;
      move_to(plan.device(record.details.text("sensors_of")), record);
      record.telemetry = seen;
    } else {
      failures.push_back(&record);
    }
  }
  std::erase_if(failures, [&](Record* record) {
    const std::vector<std::string> ends = ends_of(plan.cases[record->case_id]);
    // Slowness elsewhere explains only slowness.
    const auto explains = [&](const std::string& gpu) {
      const std::set<Outcome>& outcomes = own_failures[gpu];
      if (outcomes.contains(record->outcome)) return 2;
      return outcomes.size() > outcomes.count(Outcome::slow) ? 1 : 0;
    };
    const std::string& likeliest = *std::ranges::max_element(ends, {}, explains);
    if (explains(likeliest) > 0) move_to(plan.device(likeliest), *record);
    return explains(likeliest) > 0;
  });
  blame_common_ends(plan, failures);
  for (Record* record : failures) {
    const Case& planned = plan.cases[record->case_id];
    std::vector<std::string> ends = ends_of(planned);
    std::ranges::sort(ends);
    const std::string among =
        planned.spans_ranks() ? "the links between the ranks" : "the links among the GPUs";
    record->details.set("link",
                        ends.size() == 2 ? fmt::format("the link {}-{}", ends[0], ends[1]) : among);
  }
}

}  // namespace hotsoak
