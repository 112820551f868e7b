#include "judge/siblings.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

namespace hotsoak {
namespace {

/// Whether the rate is the device's own doing, and known well enough to fail it on.
bool is_comparable(const Plan& plan, const Record& record) {
  const Metric* rate = record.rate();
  if (record.outcome != Outcome::passed || rate == nullptr || !rate->summary.interval ||
      !std::isfinite(rate->summary.median))
    return false;
  if (!record.injected.empty() || plan.device(record.device).identity.has("other_processes"))
    return false;
  // Shorter launches go as fast as the host can enqueue them.
  constexpr double shortest_launch = 100e-6;  // seconds
  return record.details.has("timed_seconds") &&
         record.details.real("timed_seconds") >=
             shortest_launch * static_cast<double>(record.check.launches_run);
}

}  // namespace

void refer_to_siblings(const Plan& plan, std::span<Record> records) {
  std::map<std::string, std::vector<Record*>> like_cases;
  for (Record& record : records) {
    if (!is_comparable(plan, record)) continue;
    like_cases[fmt::format("{}\n{}\n{}\n{}\n{}", record.model, record.backend, record.workload,
                           to_text(record.params), record.repeat)]
        .push_back(&record);
  }
  for (const auto& [key, group] : like_cases) {
    for (Record* record : group) {
      std::vector<double> others;
      for (const Record* other : group) {
        if (other->device != record->device) others.push_back(other->rate()->summary.median);
      }
      if (others.empty() || record->reference) continue;
      const double expected = median_of(others);
      record->reference = {.source = others.size() == 1 ? "its sibling" : "its siblings' median",
                           .expected = expected,
                           .floor = expected * (1 - plan.settings.real("slow_percent") / 100)};
    }
  }
}

}  // namespace hotsoak
