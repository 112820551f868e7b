#include "results/write/history_json.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "model/host_list.hpp"
#include "model/record.hpp"
#include "model/stored/json_fields.hpp"
#include "results/write/time_series.hpp"

namespace hotsoak::fleet {
namespace {

Json gauge_json(float value) { return std::isnan(value) ? Json() : Json(shortened(value)); }

Json json_of(const Fleet& fleet, const Visit& visit) {
  const Run& run = fleet.runs[visit.run];
  Json rates = Json::array();
  for (const auto& [test, found] : visit.rates)
    rates.push_back({{"test", fleet.tests[test].title()},
                     {"workload", fleet.tests[test].workload},
                     {"rate", shortened(found.rate)},
                     {"unit", fleet.tests[test].unit},
                     {"temperature_c", gauge_json(found.temperature_c)}});
  return {{"time", utc_text(run.started)},
          {"run_id", fleet.texts[run.name]},
          {"host", fleet.hosts[run.host].name},
          {"device", text_or_null(visit.device)},
          {"pci_address", text_or_null(visit.pci_address)},
          {"kind", run.is_health_check ? "health" : "load"},
          {"verdict", name_of(visit.verdict)},
          {"temperature_c", gauge_json(visit.temperature_c)},
          {"power_w", gauge_json(visit.power_w)},
          {"rates", std::move(rates)},
          {"counters", visit.totals},
          {"new_errors", visit.new_errors},
          {"findings", visit.findings}};
}

Json json_of(const Fleet& fleet, const PartHistory& part, bool with_visits) {
  const Subject& subject = part.subject;
  Json trends = Json::array();
  for (const Trend& trend : part.trends)
    trends.push_back(
        {{"kind", name_of(trend.kind)}, {"message", trend.message}, {"values", trend.values}});
  Json json{{"name", part.name()},
            {"kind", name_of(subject.kind)},
            {"model", text_or_null(subject.model)},
            {"serial", text_or_null(subject.serial)},
            {"uuid", text_or_null(subject.uuid)},
            {"host", subject.host},
            {"device", text_or_null(subject.device)},
            {"replaced", text_or_null(part.replaced)},
            {"replaced_by", text_or_null(part.replaced_by)},
            {"run_count", part.visits.size()},
            {"trends", std::move(trends)},
            {"repairs", repairs_of(fleet, part)}};
  if (!with_visits) return json;
  Json& visits = json["runs"] = Json::array();
  for (const Visit& visit : part.visits) visits.push_back(json_of(fleet, visit));
  return json;
}

}  // namespace

std::vector<Repair> repairs_of(const Fleet& fleet, const PartHistory& part) {
  std::vector<Repair> repairs;
  for (const Repair& repair : fleet.repairs) {
    const auto next =
        std::ranges::upper_bound(part.visits, repair.time, {},
                                 [&](const Visit& visit) { return fleet.runs[visit.run].started; });
    if (next == part.visits.begin()) continue;
    const Visit& last = *std::prev(next);
    Subject then = part.subject;
    then.device = last.device;
    then.pci_address = last.pci_address;
    if (host_key(fleet.hosts[fleet.runs[last.run].host].name) == host_key(repair.host) &&
        (repair.is_about(then) || then.kind == SubjectKind::node))
      repairs.push_back(repair);
  }
  std::ranges::stable_sort(repairs, {}, &Repair::time);
  return repairs;
}

std::string history_json_text(const Fleet& fleet, std::span<const PartHistory> parts,
                              std::size_t of, bool with_visits, int indent) {
  Json json{{"schema_version", schema_version},
            {"hotsoak_version", HOTSOAK_VERSION},
            {"part_count", of},
            {"run_count", fleet.runs.size()},
            {"parts", Json::array()}};
  for (const PartHistory& part : parts) json["parts"].push_back(json_of(fleet, part, with_visits));
  return dump(json, indent) + '\n';
}

}  // namespace hotsoak::fleet
