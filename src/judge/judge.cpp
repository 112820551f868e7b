#include "judge/judge.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "judge/health.hpp"
#include "judge/siblings.hpp"

namespace hotsoak {

namespace {

Record judge_speed(Record record) {
  if (record.outcome != Outcome::passed) return record;
  const Metric* rate = record.rate();
  const bool measured =
      rate != nullptr && std::isfinite(rate->summary.median) && rate->summary.median > 0;
  if (!measured || record.samples == 0 || record.check.samples_checked < record.samples) {
    record.outcome = Outcome::not_run;
    record.reason = "it gave no verified figure";
    record.metrics.clear();
    return record;
  }
  if (!record.reference) return record;
  // Too few samples have no interval, and then the best of them gets the benefit of the doubt.
  const Summary& found = rate->summary;
  if ((found.interval ? found.interval->high : found.max) < record.reference->floor) {
    record.outcome = Outcome::slow;
    record.reason = fmt::format("{} {} is {:.0f}% of the {} of {}; the floor is {}",
                                format_figure(found.median), rate->unit,
                                100 * found.median / record.reference->expected,
                                format_figure(record.reference->expected), record.reference->source,
                                format_figure(record.reference->floor));
  }
  return record;
}

}  // namespace

Record judge_case(const Plan& plan, Record record) {
  record = judge_speed(std::move(record));
  const Findings findings = assess_health(plan, record);
  record.warnings.insert(record.warnings.end(), findings.warnings.begin(), findings.warnings.end());
  if (findings.faults.empty()) return record;
  // A wrong answer, a crash or a hang says more than the sensors do, unless the GPU is gone.
  const bool keeps_outcome = verdict_of(record.outcome) == Verdict::fail &&
                             record.outcome != Outcome::slow && !record.telemetry.lost;
  if (!keeps_outcome) record.outcome = Outcome::unhealthy;
  record.reason = fmt::format("{}{}{}", fmt::join(findings.faults, "; "),
                              record.reason.empty() ? "" : "; ", record.reason);
  return record;
}

Judgement judge(const Plan& plan, std::span<const Record> records) {
  Judgement judgement{.verdict = plan.cases.empty() ? Verdict::inconclusive : Verdict::pass,
                      .results = {}};
  for (const Case& planned : plan.cases) {
    judgement.results.push_back(blank_record(planned, plan.device(planned.device), Outcome::not_run,
                                             "the run ended before it"));
  }
  std::vector<std::size_t> measurements(plan.cases.size());
  for (const Record& record : records) {
    judgement.results.at(record.case_id) = record;
    if (record.outcome == Outcome::passed) ++measurements[record.case_id];
  }
  refer_to_siblings(plan, judgement.results);
  for (Record& result : judgement.results) {
    result = judge_case(plan, std::move(result));
    if (result.outcome == Outcome::slow && measurements[result.case_id] == 1) {
      result.outcome = Outcome::not_run;
      result.reason += "; but it has not been measured again";
      judgement.suspects.push_back(result.case_id);
    } else if (result.outcome == Outcome::passed && measurements[result.case_id] > 1) {
      result.warnings.emplace_back("it looked slow at first, and not when measured again");
    }
    judgement.verdict = std::max(judgement.verdict, verdict_of(result.outcome));
  }
  return judgement;
}

}  // namespace hotsoak
