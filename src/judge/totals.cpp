#include "judge/totals.hpp"

#include <algorithm>
#include <map>
#include <set>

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
      const CaseFacts facts = record->facts();
      // Unlike devices get unlike language models, or fewer layers of one.
      if (facts.is_cut_short.has_value() && record->params != records.front()->params) return false;
      return facts.adds_up && record->rate() != nullptr &&
             plan.cases[record->case_id].delay == plan.cases[records.front()->case_id].delay;
    };
    if (records.size() < 2 || !std::ranges::all_of(records, adds_up)) continue;
    Total& total =
        totals.emplace_back(Total{.example = records.front(), .devices = records.size()});
    for (const Record* record : records) total.rate += record->rate()->summary.median;
  }
  return totals;
}

std::vector<TokenCost> token_costs_of(const Plan& plan, std::span<const CaseResult> results) {
  if (!plan.price_per_hour) return {};
  std::vector<Total> totals = totals_of(plan, results);
  for (const Record& record : results) {
    const auto is_beside = [&](const Case& other) {
      return other.step == plan.cases[record.case_id].step;
    };
    if (record.rate() != nullptr && record.case_id < plan.cases.size() &&
        std::ranges::count_if(plan.cases, is_beside) == 1)
      totals.push_back({.example = &record,
                        .devices = std::max<std::size_t>(record.replicas.size(), 1),
                        .rate = record.rate()->summary.median});
  }
  std::ranges::sort(totals, {}, [](const Total& total) { return total.example->case_id; });
  std::vector<TokenCost> costs;
  for (const Total& total : totals) {
    const Record& example = *total.example;
    if (example.facts().is_cut_short.value_or(true) || !example.injected.empty()) continue;
    std::set<std::string> hosts{plan.host};
    for (const Replica& replica : example.replicas) hosts.insert(replica.host);
    const double millions_per_hour = total.rate * 3600 / 1e6;
    costs.push_back({.example = &example,
                     .devices = total.devices,
                     .per_million = *plan.price_per_hour * static_cast<double>(hosts.size()) /
                                    millions_per_hour});
  }
  return costs;
}

}  // namespace hotsoak
