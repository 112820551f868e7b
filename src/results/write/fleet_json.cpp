#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "base/text.hpp"
#include "model/stored/json_fields.hpp"
#include "results/write/fleet_json.hpp"
#include "results/write/sign_off_json.hpp"

namespace hotsoak::fleet {
namespace {

Json texts_of(const std::vector<Finding>& findings, bool warnings) {
  Json texts = Json::array();
  for (const Finding& finding : findings) {
    if ((verdict_of(finding.severity) == Verdict::pass) == warnings)
      texts.push_back(describe(finding));
  }
  return texts;
}

std::size_t count_warnings(const Fleet& fleet) {
  auto count = std::ranges::count(fleet.findings, Severity::warning, &Finding::severity);
  for (const Host& host : fleet.hosts)
    count += std::ranges::count(host.findings, Severity::warning, &Finding::severity);
  return static_cast<std::size_t>(count);
}

}  // namespace

std::string tally_text(const Fleet& fleet) {
  std::vector<std::string> counts;
  for (const auto& [verdict, word] : {std::pair{Verdict::fail, "failed"},
                                      {Verdict::inconclusive, "inconclusive"},
                                      {Verdict::pass, "passed"}}) {
    if (const std::size_t count = fleet.count_with(verdict); count > 0)
      counts.push_back(fmt::format("{} {}", count, word));
  }
  const auto shared = static_cast<std::size_t>(std::ranges::count_if(
      fleet.findings, [](const Finding& finding) { return finding.severity > Severity::warning; }));
  const bool has_gpu = std::ranges::any_of(fleet.measurements, [&](const Measurement& measured) {
    return fleet.devices[measured.device].is_gpu();
  });
  const bool has_no_load =
      !fleet.runs.empty() && std::ranges::all_of(fleet.runs, &Run::is_health_check);
  std::string limits = has_gpu ? "" : " - no GPU tested";
  if (has_no_load) limits = " - health checks only, with no load";
  if (!fleet.closed.empty()) limits += " - " + counted(fleet.closed.size(), "fault") + " closed";
  if (const std::size_t warnings = count_warnings(fleet); warnings > 0)
    limits += " - " + counted(warnings, "warning");
  if (const std::size_t unjudged = fleet.count_unjudged(); unjudged > 0)
    limits += " - speed not judged in " + counted(unjudged, "result");
  return fmt::format("{} of {}{}{}", fmt::join(counts, ", "), counted(fleet.hosts.size(), "host"),
                     shared == 0 ? "" : "; " + counted(shared, "problem") + " not tied to one host",
                     limits);
}

Json json_of(const Test& test) {
  const Distribution& found = test.found;
  return {{"title", test.title()},
          {"workload", test.workload},
          {"model", text_or_null(test.model)},
          {"backend", text_or_null(test.backend)},
          {"params", test.params},
          {"computed_in", text_or_null(test.computed_in)},
          {"setting", text_or_null(test.setting)},
          {"from", text_or_null(test.start)},
          {"unit", test.unit},
          {"devices", found.devices},
          {"hosts", found.hosts},
          {"median", found.median},
          {"spread", found.devices > 1 ? Json(found.spread) : Json()},
          {"min", found.lowest},
          {"max", found.highest},
          {"expected", found.expected},
          {"floor", found.floor},
          {"split", found.is_split},
          {"slow", found.slow}};
}

Json json_of(const Changes& changes) {
  Json rates = Json::array();
  for (const Change& change : changes.rates) {
    rates.push_back({{"title", change.title},
                     {"unit", change.unit},
                     {"old_model", change.old_model},
                     {"model", change.model},
                     {"old", change.before},
                     {"new", change.now},
                     {"change", change.share()},
                     {"noise", change.noise},
                     {"beyond_noise", change.is_beyond_noise()},
                     {"old_per_price", or_null(change.before_per_price)},
                     {"new_per_price", or_null(change.now_per_price)}});
  }
  Json devices = Json::array();
  for (const DeviceChange& one : changes.devices) {
    devices.push_back({{"host", one.device.host},
                       {"device", one.device.device},
                       {"serial", text_or_null(one.device.serial)},
                       {"old_serial", text_or_null(one.old_serial)},
                       {"old_host", text_or_null(one.old_host)},
                       {"title", one.change.title},
                       {"unit", one.change.unit},
                       {"old", one.change.before},
                       {"new", one.change.now},
                       {"change", one.change.share()},
                       {"noise", one.change.noise}});
  }
  return {{"rates", rates},
          {"devices", devices},
          {"device_rates_compared", changes.device_rates},
          {"other_changes", changes.others},
          {"tests_only_in_old", changes.only_before},
          {"tests_only_in_new", changes.only_now}};
}

std::string report_json_text(const Report& report) {
  const Fleet& fleet = report.fleet;
  Json hosts = Json::array();
  Json findings = fleet.findings;
  for (const Id id : fleet.worst_first()) {
    const Host& host = fleet.hosts[id];
    for (const Finding& finding : host.findings) findings.push_back(finding);
    Json warnings = texts_of(host.findings, true);
    for (const std::string& link : host.bad_links) warnings.push_back(link);
    hosts.push_back({{"host", host.name},
                     {"verdict", name_of(host.verdict)},
                     {"reasons", texts_of(host.findings, false)},
                     {"warnings", std::move(warnings)},
                     {"location", text_or_null(host.location)},
                     {"coverage", host.coverage},
                     {"gpus", gpus_json(fleet, host)}});
    hosts.back().update(dates_json(fleet, host.runs));
  }
  Json tests = Json::array();
  for (const Test& test : fleet.tests) {
    if (test.found.devices > 0) tests.push_back(json_of(test));
  }
  Json json{{"schema_version", schema_version},
            {"verdict", name_of(fleet.verdict)},
            {"system_name", text_or_null(report.system_name)},
            {"job_name", text_or_null(report.job_name)},
            {"failed_hosts", fleet.hosts_with(Verdict::fail)},
            {"inconclusive_hosts", fleet.hosts_with(Verdict::inconclusive)},
            {"result_count", fleet.measurements.size()},
            {"reasons", texts_of(fleet.findings, false)},
            {"warnings", texts_of(fleet.findings, true)},
            {"notes", fleet.notes},
            {"comparison", report.changes ? json_of(*report.changes) : Json()}};
  std::vector<Id> runs(fleet.runs.size());
  std::iota(runs.begin(), runs.end(), Id{0});
  json.update(dates_json(fleet, runs));
  json["findings"] = std::move(findings);
  json["closed_faults"] = closed_faults_json(fleet);
  json["repairs"] = repairs_json(fleet);
  json["hosts"] = std::move(hosts);
  json["tests"] = std::move(tests);
  return dump(json, 2) + '\n';
}

}  // namespace hotsoak::fleet
