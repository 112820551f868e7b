#include "judge/totals.hpp"

#include <algorithm>
#include <map>

namespace hotsoak {

std::vector<Total> totals_of(const Plan& plan, std::span<const CaseResult> results) {
  std::map<std::size_t, std::vector<const Record*>> steps;
  for (const Record& record : results) {
    if (record.case_id < plan.cases.size())
      steps[plan.cases[record.case_id].step].push_back(&record);
  }
  std::vector<Total> totals;
  for (const auto& [step, records] : steps) {
    const auto adds_up = [&](const Record* record) {
      return record->facts().adds_up && record->rate() != nullptr &&
             plan.cases[record->case_id].delay == plan.cases[records.front()->case_id].delay;
    };
    if (records.size() < 2 || !std::ranges::all_of(records, adds_up)) continue;
    Total& total =
        totals.emplace_back(Total{.example = records.front(), .devices = records.size()});
    for (const Record* record : records) total.rate += record->rate()->summary.median;
  }
  return totals;
}

}  // namespace hotsoak
