#include "judge/fleet/builder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "judge/digests.hpp"
#include "judge/fleet/attribution.hpp"
#include "judge/fleet/inventory_facts.hpp"
#include "judge/fleet/row_baseline.hpp"
#include "judge/fleet/runs.hpp"
#include "judge/judge.hpp"
#include "judge/references.hpp"
#include "judge/rules/cases.hpp"
#include "judge/rules/run.hpp"
#include "judge/rules/speed.hpp"

namespace hotsoak::fleet {
namespace {

float narrow(double value) { return static_cast<float>(value); }

float gauge_of(const Record& record, const std::string& name, double Gauge::* which) {
  const auto gauge = record.telemetry.gauge(name);
  return gauge ? narrow(*gauge.*which) : unknown;
}

/// Of each stretch it keeps the worst, so that no peak of heat and no dip in speed is lost.
void add_traces(Fleet& fleet, const Trace& of, std::span<const TimelinePoint> points) {
  constexpr std::size_t most_points = 96;
  const std::size_t stretch = (points.size() + most_points - 1) / most_points;
  for (const std::string quantity : {"rate", "power_w", "temperature_c"}) {
    Trace trace = of;
    std::size_t seen = 0;
    for (const TimelinePoint& point : points) {
      const auto found = point.values.find(quantity);
      if (found == point.values.end()) continue;
      const float value = narrow(found->second);
      if (seen++ % stretch == 0) trace.points.emplace_back(narrow(point.time.count()), value);
      float& kept = trace.points.back().second;
      kept = quantity == "rate" ? std::min(kept, value) : std::max(kept, value);
    }
    if (trace.points.size() < 2) continue;
    trace.quantity = fleet.texts.add(quantity);
    fleet.traces.push_back(std::move(trace));
  }
}

void take_rate(const Record& record, Measurement& measured) {
  if (const Metric* rate = record.rate()) {
    const Summary& found = rate->summary;
    measured.rate = found.median;
    measured.at_most =
        narrow(std::max(found.median, found.interval ? found.interval->high : found.max));
    measured.noise = narrow(found.uncertainty().value_or(
        record.samples > 1 ? (found.max - found.min) / 2 / found.median : unknown));
  }
  if (const Reference* reference = record.strictest_reference())
    measured.share_of_expected =
        narrow(record.metric_in(reference->unit)->summary.median / reference->expected);
}

void take_answers(AnswerDigests found, Fleet& fleet, Measurement& measured) {
  if (found.digests.empty()) return;
  measured.answers = static_cast<Id>(fleet.answers.size());
  fleet.answers.push_back(
      {.setup = fleet.texts.add(found.setup), .digests = std::move(found.digests)});
}

/// A run compares a link between ranks only if its plan says which links are alike.
bool can_compare(const Plan& plan, std::size_t case_id) {
  if (case_id >= plan.cases.size()) return true;
  const std::optional<DataPath>& path = plan.cases[case_id].data_path;
  return !path || !path->spans_ranks || !path->peer_group.empty();
}

Test test_in_run(const Plan& plan, const CaseResult& result) {
  const DeviceInfo* info = plan.find_device(result.device);
  const bool spans_ranks =
      result.case_id < plan.cases.size() && plan.cases[result.case_id].spans_ranks();
  return test_of(result, info == nullptr || info->is_gpu() ? 0 : info->cores, spans_ranks);
}

ResultOutline outline_of(const Plan& plan, const CaseResult& result) {
  return {.test = KeyedTest(test_in_run(plan, result)), .facts = result.facts()};
}

RunFinding with_results(const Plan& plan, Id run, Finding finding,
                        std::span<const Measurement> measurements) {
  RunFinding found{.finding = std::move(finding), .run = run};
  if (found.finding.severity <= Severity::warning) return found;
  for (const std::size_t id : found.finding.cases) {
    found.results.push_back(measurements[id]);
    found.is_of_cases |= id < plan.cases.size() && !plan.device(plan.cases[id].device).fault;
  }
  return found;
}

}  // namespace

Builder::Builder(Criteria criteria) : criteria_(std::move(criteria)) {
  fleet_.policy = criteria_.site;
  fleet_.policy.overrule_by(criteria_.flags);
  fleet_.baseline = criteria_.baseline;
  fleet_.expected_hosts = criteria_.expected_hosts;
  fleet_.compares_within_runs = chosen_threshold(criteria_.flags, speed_slow).has_value();
}

JudgedRun Builder::judge_run(Evidence evidence) const {
  if (criteria_.on_run) criteria_.on_run(evidence);
  Policy policy = evidence.plan.policy;
  policy.overrule_by(criteria_.site);
  const bool has_baseline =
      criteria_.baseline && replace_baseline(*criteria_.baseline, fleet_.policy, evidence);
  Judgement judgement = judge(evidence, policy);
  // From here on, what counts is the policy that it was judged by.
  evidence.plan.policy = std::move(policy);
  std::vector<ResultOutline> outlines;
  outlines.reserve(judgement.results.size());
  for (const CaseResult& result : judgement.results)
    outlines.push_back(outline_of(evidence.plan, result));
  return {.evidence = std::move(evidence),
          .judgement = std::move(judgement),
          .outlines = std::move(outlines),
          .has_baseline = has_baseline};
}

void Builder::add_run(JudgedRun& judged, const SensorTraces& traces) {
  auto& [evidence, judgement, outlines, has_baseline] = judged;
  baseline_has_any_ |= has_baseline;
  const Plan& plan = evidence.plan;
  const Id run = add_outline(evidence);
  if (run != none) note_judgement(fleet_, run, plan, judgement);
  std::vector<Measurement> measurements;
  for (const CaseResult& result : judgement.results) {
    const ResultOutline& outline = outlines[measurements.size()];
    Measurement& measured = measurements.emplace_back(measurement_of(plan, result, outline));
    measured.dated_run = run;
    measured.is_in_findings = true;
    measured.is_compared_in_run = can_compare(plan, result.case_id);
    measured.warning_rule = nullptr;
    if (!is_chosen(measured)) continue;
    fleet_.measurements.push_back(measured);
    add_timeline(measured, result);
  }
  keep_findings(plan, run, judgement, measurements);
  for (const auto& [name, points] : traces)
    add_traces(fleet_, {.device = device_named(plan, name), .run = fleet_.texts.add(plan.run_id)},
               points);
  const Id host = fleet_.host_id(plan.host);
  std::ranges::move(judgement.coverage, std::back_inserter(fleet_.hosts[host].coverage));
}

void Builder::add_run(const StatedRun& run) {
  const Plan& plan = run.outline.plan;
  const Id dated_run = add_outline(run.outline);
  for (const CaseResult& result : run.results) {
    Measurement row = measurement_of(plan, result, outline_of(plan, result));
    row.dated_run = dated_run;
    row.is_unchecked = result.check.samples_checked < result.samples;
    StatedLinks& links = fleet_.devices[row.device].stated_links;
    links = std::max(links, StatedLinks::given);
    const DeviceInfo* device = plan.find_device(result.device);
    const Reference* strictest = result.strictest_reference();
    RowContext context{.stays_slow =
                           strictest != nullptr && strictest->kind == ReferenceKind::siblings};
    std::optional<Reference> reference;
    if (device != nullptr && criteria_.baseline) {
      reference = baseline_for_result(*criteria_.baseline, *device, result, fleet_.policy);
      if (const auto all = device->facts().host_cores)
        context.granted = static_cast<double>(device->cores) / *all;
    }
    const std::size_t count_before = fleet_.measurements.size();
    add_row(row, context, reference);
    if (fleet_.measurements.size() > count_before) add_timeline(row, result);
  }
  for (const std::string& warning : run.warnings) add_finding(case_warning, plan.host, warning);
  if (!run.outline.finished) add_finding(run_unfinished, plan.host, unfinished_text(plan));
}

void Builder::add_row(Measurement row, RowContext context) {
  add_row(row, context, baseline_for_rows(row.test));
}

void Builder::add_row(Measurement row, RowContext context,
                      const std::optional<Reference>& reference) {
  if (!is_chosen(row)) return;
  has_own_rows_ |= !fleet_.tests[row.test].is_foreign();
  if (row.outcome != Outcome::passed && row.rule == nullptr) row.rule = &rule_for(row.outcome);
  for (const RuleFamily& family : rule_families()) {
    if (family.test_row != nullptr) family.test_row(fleet_, row);
  }
  if (!std::isfinite(row.rate)) row.rate = unknown;
  if (!(row.at_most >= row.rate)) row.at_most = narrow(row.rate);
  if (reference) {
    baseline_has_any_ = true;
    compare_row(*reference, context.stays_slow, context.granted, fleet_, row);
  }
  fleet_.measurements.push_back(row);
}

const std::optional<Reference>& Builder::baseline_for_rows(Id test) {
  const auto [known, is_new] = row_references_.try_emplace(test);
  if (!is_new || !criteria_.baseline) return known->second;
  try {
    known->second = baseline_for_test(*criteria_.baseline, fleet_.tests[test], fleet_.policy);
  } catch (const InputError& error) {
    // The baseline may be right, and for a metric that only journals and JSON hold.
    add_finding(results_incomplete, "",
                fmt::format("not judged against the baseline: {}, or report on the journals",
                            error.what()));
  }
  return known->second;
}

void Builder::add_finding(const Rule& rule, std::string_view host, std::string message) {
  if (!host.empty()) fleet_.host_id(host);
  Findings(fleet_.policy, fleet_.findings)
      .add(rule, {.subject = {.host = std::string(host)}}, std::move(message))
      .rank = 0;
}

Fleet Builder::finish() && {
  if (not_chosen_ > 0 && fleet_.measurements.empty())
    throw InputError(fmt::format("--benchmark and --dtype leave none of the {}; widen them",
                                 counted(not_chosen_, "result")));
  if (not_chosen_ > 0)
    fleet_.notes.push_back(
        fmt::format("--benchmark and --dtype left out {}", counted(not_chosen_, "result")));
  if (criteria_.baseline && !baseline_has_any_)
    add_finding(baseline_unmatched, "",
                "the baseline has no rate for any of these results; compare their models, "
                "workloads and parameters");
  if (has_own_rows_ && (criteria_.site.strict || !criteria_.site.rules.empty()))
    add_finding(results_incomplete, "",
                "a CSV, or JSON of format 1, has no sensor readings and not every warning, so "
                "--policy and --strict cannot judge it again; report on the journals");
  return std::move(fleet_);
}

Id Builder::add_outline(const Evidence& run) {
  const Plan& plan = run.plan;
  const Id host = fleet_.host_id(plan.host);
  const Id run_id = fleet_.texts.add(plan.run_id);
  add_host_facts(fleet_, host, run_id, run);
  for (const DeviceInfo& info : plan.devices) {
    if (!info.is_gpu()) continue;
    // A health check has a GPU's memory from NVML, which counts what the driver reserves too.
    const Bytes memory = plan.look_back && info.cores == 0 ? Bytes{} : info.memory;
    add_gpu_facts(fleet_, device_named(plan, info.name), run_id, info, memory);
  }
  if (plan.price_per_hour) fleet_.hosts[host].price_per_hour = plan.price_per_hour;

  const Id dated_run = add_dated_run(fleet_, host, run);
  if (dated_run == none) return none;
  for (const DeviceInfo& info : plan.devices)
    add_sighting(fleet_, dated_run, device_named(plan, info.name), &info);
  if (criteria_.wants_history) add_history_of(fleet_, dated_run, run);
  return dated_run;
}

Id Builder::device_named(const Plan& plan, const std::string& name) {
  const Id host = fleet_.host_id(plan.host);
  const DeviceInfo* info = plan.find_device(name);
  const DeviceId known = info == nullptr ? DeviceId{} : info->id();
  // Ranks that are each granted one GPU all call theirs cuda:0.
  const Id id = fleet_.device_id(host, name, info == nullptr ? "" : info->model,
                                 known.serial.empty() ? known.uuid : known.serial);
  Device& device = fleet_.devices[id];
  device.is_planned = true;
  if (info != nullptr) device.id = known;
  return id;
}

Measurement Builder::measurement_of(const Plan& plan, const CaseResult& result,
                                    const ResultOutline& outline) {
  const DeviceInfo* info = plan.find_device(result.device);
  const CaseFacts& facts = outline.facts;
  const Test& test = outline.test.test;
  Measurement measured{
      .device = device_named(plan, result.device),
      .run = fleet_.texts.add(plan.run_id),
      .reason = fleet_.texts.add_if_any(facts.link.empty() || test.spans_hosts()
                                            ? result.reason
                                            : fmt::format("on {}, {}", facts.link, result.reason)),
      .warning = fleet_.texts.add_if_any(fmt::format("{}", fmt::join(result.warnings, " | "))),
      .seconds = narrow(result.seconds.count()),
      .power_w = gauge_of(result, "power_w", &Gauge::mean),
      .temperature_c = gauge_of(result, "temperature_c", &Gauge::max),
      .share_of_peak = narrow(result.share_of_peak().value_or(unknown)),
      .outcome = result.outcome,
      .is_injected = !result.injected.empty(),
      .is_rough = is_paced_by_host(result, facts)};
  if (info != nullptr && !info->is_gpu())
    measured.shared = shared_with_guests(info->facts(), facts);
  if (info != nullptr) take_answers(answer_digests_of(result, *info), fleet_, measured);
  take_codes(result.codes, measured);
  take_rate(result, measured);
  measured.set_waiting(facts.cpu_lost());
  if (result.samples > 0 && test.reach == Reach::device && info != nullptr &&
      info->identity.text_or_empty("mig") != "true")
    fleet_.devices[measured.device].add_link_counts(
        gauge_of(result, "pcie_width", &Gauge::max),
        gauge_of(result, "nvlinks_active", &Gauge::max));
  if (result.groups) {
    measured.was_searched = result.has_trials();
    for (const GroupHost& member : result.groups->hosts) {
      const Id host = fleet_.host_id(member.name);
      if (measured.was_searched || verdict_of(result.outcome) != Verdict::inconclusive)
        fleet_.hosts[host].member_of.insert(fleet_.texts.add(plan.run_id));
    }
  }
  if (test.spans_hosts() && !result.replicas.empty()) {
    measured.was_searched = true;
    for (const Replica& replica : result.replicas) {
      const Id host = fleet_.host_id(replica.host);
      fleet_.hosts[host].member_of.insert(fleet_.texts.add(plan.run_id));
    }
  }
  if (!test.spans_hosts()) {
    measured.test = fleet_.test_id(outline.test);
    return measured;
  }
  Test placed = test_in_run(plan, result);
  if (!measured.was_searched) keep_sensor_fault_on_host(measured, placed);
  if (placed.reach == Reach::link_between_hosts)
    place_ends({facts.near_host, facts.near_device}, {facts.far_host, facts.far_device}, fleet_,
               measured);
  measured.test = fleet_.test_id(std::move(placed));
  return measured;
}

void Builder::add_timeline(const Measurement& measured, const Record& record) {
  if (criteria_.wants_traces)
    add_traces(fleet_, {.device = measured.device, .test = measured.test, .run = measured.run},
               record.timeline);
}

/// `measurements` are those of all the run's results, chosen or not.
void Builder::keep_findings(const Plan& plan, Id run, Judgement& judgement,
                            std::span<const Measurement> measurements) {
  for (Finding& finding : judgement.findings) {
    // A report lists it under its host.
    finding.names_host = false;
    const auto is_left_out = [&](std::size_t id) { return !matches_choice(measurements[id].test); };
    const bool loses_worst = !finding.cases.empty() && is_left_out(finding.cases.front());
    if (std::erase_if(finding.cases, is_left_out) > 0) {
      if (finding.cases.empty()) continue;
      finding.count = finding.cases.size();
    }
    if (loses_worst) {
      const CaseResult& result = judgement.results[finding.cases.front()];
      finding.during = result.title();
      finding.values.clear();
      if (finding.outcome != Outcome::passed) finding.message = result.reason;
    }
    const bool is_between_hosts =
        finding.outcome != Outcome::passed && !finding.cases.empty() &&
        fleet_.tests[measurements[finding.cases.front()].test].spans_hosts();
    // Its subject may be any host, and a run's own findings are all of its own host.
    const bool is_of_search = !finding.cases.empty() &&
                              measurements[finding.cases.front()].was_searched &&
                              (is_between_hosts || finding.subject.host != plan.host);
    if (is_between_hosts && !is_of_search) {
      fleet_.findings_between_hosts.push_back(std::move(finding));
    } else if (run == none) {
      fleet_.findings.push_back(std::move(finding));
    } else {
      (is_of_search ? fleet_.search_findings : fleet_.run_findings)
          .push_back(with_results(plan, run, std::move(finding), measurements));
    }
  }
}

bool Builder::matches_choice(Id id) const {
  if (criteria_.workload_part.empty() && criteria_.dtype.empty()) return true;
  const Test& test = fleet_.tests[id];
  return lower_case(test.workload + '\n' + test.foreign_name).find(criteria_.workload_part) !=
             std::string::npos &&
         (criteria_.dtype.empty() || test.params.text_or_empty("dtype") == criteria_.dtype);
}

bool Builder::is_chosen(const Measurement& measured) {
  const bool matches = matches_choice(measured.test);
  not_chosen_ += matches ? 0 : 1;
  return matches;
}

}  // namespace hotsoak::fleet
