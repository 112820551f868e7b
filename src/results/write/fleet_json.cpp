#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/upper_case.hpp"
#include "model/stored/json_fields.hpp"
#include "results/write/fleet_json.hpp"

namespace hotsoak::fleet {
namespace {

Json texts_of(const std::vector<Remark>& remarks, bool warnings) {
  Json texts = Json::array();
  for (const Remark& remark : remarks) {
    if ((remark.verdict == Verdict::pass) == warnings) texts.push_back(remark.text);
  }
  return texts;
}

}  // namespace

std::string verdict_text(const Fleet& fleet) {
  std::vector<std::string> counts;
  for (const auto& [verdict, word] : {std::pair{Verdict::fail, "failed"},
                                      {Verdict::inconclusive, "inconclusive"},
                                      {Verdict::pass, "passed"}}) {
    if (const std::size_t count = fleet.count_with(verdict); count > 0)
      counts.push_back(fmt::format("{} {}", count, word));
  }
  const auto shared = static_cast<std::size_t>(std::ranges::count_if(
      fleet.remarks, [](const Remark& remark) { return remark.verdict != Verdict::pass; }));
  const bool has_gpu = std::ranges::any_of(fleet.measurements, [&](const Measurement& measured) {
    return fleet.devices[measured.device].is_gpu();
  });
  const std::string word = upper_case(std::string(name_of(fleet.verdict)));
  return fmt::format("{}: {} of {}{}{}", word, fmt::join(counts, ", "),
                     counted(fleet.hosts.size(), "host"),
                     shared == 0 ? "" : "; " + counted(shared, "problem") + " not tied to one host",
                     has_gpu ? "" : " - no GPU tested");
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
  return {{"rates", rates},
          {"other_changes", changes.others},
          {"tests_only_in_old", changes.only_before},
          {"tests_only_in_new", changes.only_now}};
}

std::string report_json_text(const Report& report) {
  const Fleet& fleet = report.fleet;
  Json hosts = Json::array();
  for (const Id id : fleet.worst_first()) {
    const Host& host = fleet.hosts[id];
    hosts.push_back({{"host", host.name},
                     {"verdict", name_of(host.verdict)},
                     {"reasons", texts_of(host.remarks, false)},
                     {"warnings", texts_of(host.remarks, true)},
                     {"location", text_or_null(host.location)}});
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
            {"reasons", texts_of(fleet.remarks, false)},
            {"warnings", texts_of(fleet.remarks, true)},
            {"notes", fleet.notes},
            {"comparison", report.changes ? json_of(*report.changes) : Json()}};
  json["hosts"] = std::move(hosts);
  json["tests"] = std::move(tests);
  return dump(json, 2) + '\n';
}

}  // namespace hotsoak::fleet
