#include "cli/commands/retest.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "judge/fleet/judge_fleet.hpp"
#include "judge/fleet/replacements.hpp"
#include "judge/rules/injection.hpp"
#include "model/host_list.hpp"
#include "plan/files/baseline_file.hpp"
#include "plan/policy.hpp"
#include "plan/retest.hpp"
#include "plan/settings.hpp"
#include "platform/launcher.hpp"
#include "results/read/result_files.hpp"
#include "workloads/workload.hpp"

namespace hotsoak {
namespace {

constexpr std::string_view network_retest =
    "one host cannot repeat a network test; run 'hotsoak check --profile network' again on the "
    "same hosts, or 'hotsoak run train-llm' if that is what failed";

/// Speed is judged against siblings, heat needs the whole node under load, and links that ran
/// together share their paths.
std::set<std::size_t> with_their_steps(const Plan& plan, const std::set<std::size_t>& ids,
                                       bool needs_siblings) {
  std::set<std::size_t> steps;
  for (const std::size_t id : ids) {
    if (needs_siblings || plan.cases[id].is_in_lockstep()) steps.insert(plan.cases[id].step);
  }
  std::set<std::size_t> all = ids;
  for (const Case& planned : plan.cases) {
    if (steps.contains(planned.step) && !plan.device(planned.device).fault) all.insert(planned.id);
  }
  return all;
}

/// Whether that GPU has passed a case of the same workload and type.
bool has_passed(const std::map<std::string, Evidence>& runs, const DeviceInfo& gpu,
                const Case& planned) {
  return std::ranges::any_of(runs, [&](const auto& run) {
    const Evidence& evidence = run.second;
    return std::ranges::any_of(evidence.records, [&](const Record& record) {
      return record.outcome == Outcome::passed && record.workload == planned.workload &&
             record.params.text_or_empty("dtype") == planned.params.text_or_empty("dtype") &&
             fleet::is_same_gpu(evidence.plan.device(record.device).id(), gpu.id());
    });
  });
}

/// The run's cases on GPUs that have been replaced since, unless the new one has passed their like.
std::set<std::size_t> cases_for_new_gpus(const std::map<std::string, Evidence>& runs,
                                         const Plan& plan, const RetestSuite& suite) {
  std::set<std::size_t> ids;
  for (const DeviceInfo& old : plan.devices) {
    const DeviceInfo* now = suite.successor_of(old);
    if (now == nullptr || old.fault || !fleet::is_other_gpu(now->id(), old.id())) continue;
    for (const Case& planned : plan.cases) {
      const bool used_it =
          planned.device == old.name || std::ranges::count(planned.partners(), old.name) > 0;
      if (used_it && !planned.spans_ranks() && !has_passed(runs, *now, planned))
        ids.insert(planned.id);
    }
  }
  return ids;
}

}  // namespace

Retest::Retest(const std::string& path, const Request& request) : path_(path) {
  const std::string host = node_name();
  const fleet::Criteria criteria{.on_run = [&](const Evidence& run) {
    if (host_key(run.plan.host) == host_key(host)) runs_[run.plan.run_id] = run;
  }};
  const Fields settings = settings_of(request);
  std::vector<std::filesystem::path> outputs;
  for (const char* key : {"json", "csv"}) outputs.emplace_back(settings.text_or_empty(key));
  fleet::Fleet all = judge_fleet(fleet::read_results(std::array{path}, criteria, outputs));
  is_blamed_by_search_ =
      std::ranges::any_of(all.search_findings, [&](const fleet::RunFinding& found) {
        return found.finding.severity > Severity::warning &&
               found.finding.status != FindingStatus::closed &&
               host_key(found.finding.subject.host) == host_key(host);
      });
  if (runs_.empty() && is_blamed_by_search_)
    throw InputError(fmt::format("--retest: {}", network_retest));
  if (runs_.empty())
    throw InputError(fmt::format(
        "--retest: {} has no journal of this host, {}; run it on the host that failed, or set "
        "HOTSOAK_NODE to that host's name",
        path, host));

  for (const fleet::RunFinding& found : all.run_findings) {
    std::set<std::size_t> ids;
    if (found.is_of_cases) ids.insert(found.finding.cases.begin(), found.finding.cases.end());
    note_failure(found.finding, std::move(ids));
  }
  const fleet::Id own = all.host_id(host);
  for (const fleet::Measurement& measured : all.measurements) {
    if (measured.outcome != Outcome::passed && !measured.is_in_findings && !measured.is_injected &&
        all.host_of(measured) == own)
      note_failure(all.finding_of(measured), cases_behind(all, measured));
  }
  // What only the report finds, such as too little work.
  for (const Finding& finding : all.hosts[own].findings) {
    if (finding.severity <= Severity::warning || !finding.run_id.empty()) continue;
    codes_.insert(finding.code);
    needs_profile_ = true;
  }
}

std::set<std::size_t> Retest::cases_behind(const fleet::Fleet& all,
                                           const fleet::Measurement& measured) const {
  const auto run = runs_.find(std::string(all.texts[measured.run]));
  std::set<std::size_t> ids;
  if (run == runs_.end()) return ids;
  const fleet::Test& test = all.tests[measured.test];
  for (const Record& record : run->second.records) {
    const Metric* rate = record.rate();
    if (record.workload == test.workload && rate != nullptr &&
        rate->summary.median == measured.rate)
      ids.insert(record.case_id);
  }
  return ids;
}

void Retest::note_failure(const Finding& finding, std::set<std::size_t> case_ids) {
  const auto run = runs_.find(finding.run_id);
  if (run == runs_.end() || finding.severity <= Severity::warning ||
      finding.status == FindingStatus::closed || finding.code == inject_caught.code)
    return;
  const Plan& plan = run->second.plan;
  codes_.insert(finding.code);
  failed_runs_.push_back(&run->second);
  std::erase_if(case_ids, [&](std::size_t id) { return id >= plan.cases.size(); });
  needs_profile_ |= case_ids.empty();
  failed_cases_[finding.run_id].merge(
      with_their_steps(plan, case_ids, finding.is_of_sensor || finding.outcome == Outcome::slow));
}

void Retest::adopt_settings(Request& request) const {
  GivenOptions& settings = request.suite.settings;
  if (std::error_code ignored; std::filesystem::is_directory(path_, ignored))
    settings["results_dir"] = {.values = {path_}, .origin = "--retest"};
  std::vector<const Evidence*> runs = failed_runs_;
  std::ranges::stable_sort(runs, {}, [](const Evidence* run) { return run->plan.start_time(); });
  for (const Evidence* run : runs) {
    for (const auto& [key, given] : standards_of(run->plan)) settings[key] = given;
  }
}

Request Retest::with_earlier_workloads(Request request) const {
  std::set<std::string> names;
  for (const auto& [id, run] : runs_) {
    for (const Case& planned : run.plan.cases) {
      if (!planned.spans_ranks()) names.insert(planned.workload);
    }
  }
  for (const std::string& name : names)
    request.suite.entries.push_back({.workload = &find_workload(name)});
  return request;
}

std::vector<std::string> Retest::choose_cases(std::span<const DeviceInfo> devices,
                                              Request& request) const {
  RetestSuite suite(devices);
  for (const auto& [id, run] : runs_) {
    std::set<std::size_t> ids =
        with_their_steps(run.plan, cases_for_new_gpus(runs_, run.plan, suite), true);
    if (const auto failed = failed_cases_.find(id); failed != failed_cases_.end())
      ids.insert(failed->second.begin(), failed->second.end());
    suite.add(run, ids);
  }
  std::vector<Entry>& entries = request.suite.entries;
  if (!needs_profile_) entries.clear();
  entries.insert(entries.end(), suite.entries().begin(), suite.entries().end());
  // A case must run as long as it did when it failed.
  if (!suite.entries().empty()) {
    for (const char* key : {"time_limit", "total_time"}) request.suite.settings.erase(key);
  }
  std::vector<std::string> obstacles(suite.obstacles().begin(), suite.obstacles().end());
  if (is_blamed_by_search_) obstacles.emplace_back(network_retest);
  return obstacles;
}

std::string Retest::note() const {
  if (codes_.empty()) return fmt::format("{} has no open fault of this host", path_);
  return fmt::format("a retest after {}; 'hotsoak report' says whether that closes it",
                     fmt::join(codes_, ", "));
}

}  // namespace hotsoak
