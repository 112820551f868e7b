#include "run/recorder/final_results.hpp"

#include <algorithm>
#include <utility>

#include "judge/speed.hpp"

namespace hotsoak {

FinalResults::FinalResults(const Plan& plan) : plan_(&plan), ended_(plan.cases.size()) {
  for (const Case& planned : plan.cases) ++cases_in_step_[planned.step];
}

std::vector<Record> FinalResults::add(const Record& record) {
  if (ended_.at(record.case_id)) return {};
  ended_[record.case_id] = true;
  step_.push_back(record);
  if (step_.size() < cases_in_step_.at(plan_->cases[record.case_id].step)) return {};

  std::vector<Record> results = std::exchange(step_, {});
  std::ranges::sort(results, {}, &Record::case_id);
  attach_references(*plan_, results);
  for (Record& result : results) {
    if (result.outcome == Outcome::passed) judge_speed(result);
  }
  // A link's siblings are in other steps.
  std::erase_if(results, [&](const Record& result) {
    return result.outcome == Outcome::slow || plan_->cases[result.case_id].data_path;
  });
  for (const Record& result : results) given_[result.case_id] = result.outcome;
  return results;
}

std::vector<Record> FinalResults::rest(const Judgement& judgement) const {
  std::vector<Record> results;
  for (const Record& result : judgement.results) {
    const auto given = given_.find(result.case_id);
    const bool never_began = result.case_id < ended_.size() && !ended_[result.case_id];
    if (given == given_.end() ? !never_began : given->second != result.outcome)
      results.push_back(result);
  }
  return results;
}

}  // namespace hotsoak
