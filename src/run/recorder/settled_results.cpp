#include "run/recorder/settled_results.hpp"

#include <algorithm>
#include <utility>

#include "judge/judge.hpp"

namespace hotsoak {

SettledResults::SettledResults(const Plan& plan) : has_ended_(plan.cases.size()) {
  for (const Case& planned : plan.cases) ++cases_left_in_step_[planned.step];
}

std::vector<CaseResult> SettledResults::after_record(const Evidence& evidence) {
  const Plan& plan = evidence.plan;
  const std::size_t id = evidence.records.back().case_id;
  if (has_ended_.at(id)) return {};
  has_ended_[id] = true;
  if (--cases_left_in_step_[plan.cases[id].step] > 0) return {};

  Judgement step =
      judge_latest(evidence, plan.policy, std::exchange(first_record_, evidence.records.size()),
                   std::exchange(first_window_, evidence.windows.size()));
  // A link's siblings are in other steps.
  std::erase_if(step.results, [&](const CaseResult& result) {
    return std::ranges::count(step.suspects, result.case_id) > 0 ||
           plan.cases[result.case_id].data_path;
  });
  for (const CaseResult& result : step.results) given_[result.case_id] = result.outcome;
  return std::move(step.results);
}

std::vector<CaseResult> SettledResults::rest(const Judgement& judgement) const {
  std::vector<CaseResult> results;
  for (const CaseResult& result : judgement.results) {
    const auto given = given_.find(result.case_id);
    const bool never_began = result.case_id < has_ended_.size() && !has_ended_[result.case_id];
    if (given == given_.end() ? !never_began : given->second != result.outcome)
      results.push_back(result);
  }
  return results;
}

}  // namespace hotsoak
