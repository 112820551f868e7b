#include "judge/judge.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "judge/blame.hpp"
#include "judge/health.hpp"
#include "judge/speed.hpp"
#include "model/gpu_name.hpp"

namespace hotsoak {

namespace {

void require_verified_figure(Record& record) {
  const Metric* rate = record.rate();
  const bool measured =
      rate != nullptr && std::isfinite(rate->summary.median) && rate->summary.median > 0;
  if (measured && record.samples > 0 && record.check.samples_checked >= record.samples) return;
  record.outcome = Outcome::not_run;
  record.reason = "it gave no verified figure";
  record.metrics.clear();
}

void judge_health(const Plan& plan, Record& record) {
  const Health health = assess_health(plan, record);
  record.warnings.insert(record.warnings.end(), health.warnings.begin(), health.warnings.end());
  if (health.faults.empty()) return;
  // A wrong answer, a crash or a hang says more than the sensors do, unless the GPU is gone.
  const bool keeps_outcome = verdict_of(record.outcome) == Verdict::fail &&
                             record.outcome != Outcome::slow && !record.telemetry.lost;
  if (!keeps_outcome) record.outcome = Outcome::unhealthy;
  record.reason = fmt::format("{}{}{}", fmt::join(health.faults, "; "),
                              record.reason.empty() ? "" : "; ", record.reason);
  record.advice = health.advice;
}

/// Advice is written with NVIDIA's tools.
void name_amds_tools(std::string& advice) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> tools{
      {{"nvidia-smi -r", "rocm-smi --gpureset"},
       {"nvidia-smi -pl", "rocm-smi --resetpoweroverdrive"},
       {"nvidia-smi -q -d CLOCK,PERFORMANCE", "rocm-smi --showclocks --showperflevel"},
       {"nvidia-smi nvlink -s", "rocm-smi --showxgmierr"},
       {"nvidia-bug-report.sh", "dmesg"}}};
  for (const auto& [nvidias, amds] : tools) {
    if (const std::size_t place = advice.find(nvidias); place != std::string::npos)
      advice.replace(place, nvidias.size(), amds);
  }
}

/// So that whoever reads only the results sees why the verdict is a failure.
Record record_of(const Plan& plan, const Finding& fault, std::size_t id) {
  const DeviceInfo* device = plan.find_device(fault.subject);
  Record record = blank_record({.id = id, .workload = "preflight", .label = fault.check},
                               device == nullptr ? DeviceInfo{.name = fault.subject} : *device,
                               Outcome::unhealthy, fault.text);
  record.advice = fault.advice;
  return record;
}

}  // namespace

Record judge_case(const Plan& plan, Record record) {
  if (record.outcome == Outcome::passed) require_verified_figure(record);
  if (record.outcome == Outcome::passed) {
    judge_speed(record);
    warn_of_sag(record);
  }
  judge_health(plan, record);
  if (verdict_of(record.outcome) == Verdict::fail && record.advice.empty())
    record.advice =
        advice_for(record, plan.device(record.device), plan.cases.at(record.case_id).data_path);
  if (is_amd_gpu(record.device)) name_amds_tools(record.advice);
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
  attach_references(plan, judgement.results);
  for (Record& result : judgement.results) {
    result = judge_case(plan, std::move(result));
    if (result.outcome == Outcome::slow && measurements[result.case_id] == 1 &&
        !was_slow_twice(result)) {
      result.advice.clear();
      result.outcome = Outcome::not_run;
      result.reason += not_measured_again;
      judgement.suspects.push_back(result.case_id);
    } else if (result.outcome == Outcome::slow) {
      excuse_if_crowded(plan.device(result.device), result);
    } else if (result.outcome == Outcome::passed && measurements[result.case_id] > 1) {
      result.warnings.emplace_back("it looked slow at first, and not when measured again");
    }
  }
  blame_links(plan, judgement.results);
  judgement.score = score_of(plan, judgement.results);
  for (const Finding& finding : plan.findings) {
    if (finding.is_fault)
      judgement.results.push_back(record_of(plan, finding, judgement.results.size()));
  }
  for (const Record& result : judgement.results)
    judgement.verdict = std::max(judgement.verdict, verdict_of(result.outcome));
  judgement.actions = actions_for(plan, judgement.results);
  return judgement;
}

}  // namespace hotsoak
