#include "judge/totals.hpp"
#include "model/stored/json_fields.hpp"
#include "results/write/writers.hpp"

namespace hotsoak {
namespace {

Json warnings_of(const Plan& plan) {
  Json warnings = Json::array();
  for (const Finding& finding : plan.findings) {
    if (!finding.is_fault) warnings.push_back(finding.subject + ": " + finding.text);
  }
  return warnings;
}

Json json_of(std::span<const Action> actions) {
  Json all = Json::array();
  for (const Action& action : actions) {
    Json one{{"device", action.device}};
    one.update(action.identity);
    one.update({{"outcome", name_of(action.outcome)},
                {"problem", action.problem},
                {"failures", action.failures},
                {"advice", action.advice}});
    all.push_back(one);
  }
  return all;
}

Json json_of(const Score& score) {
  Json groups = Json::object();
  Json missing = Json::object();
  for (const GroupScore& group : score.groups) {
    groups[group.group] = or_null(group.score);
    if (!group.score) missing[group.group] = group.missing_terms;
  }
  return {{"overall", or_null(score.overall)},
          {"groups", groups},
          {"missing", missing},
          {"price_per_hour", or_null(score.price_per_hour)},
          {"per_price", or_null(score.per_price())}};
}

Json json_of(const std::vector<Total>& totals) {
  Json all = Json::array();
  for (const Total& total : totals) {
    all.push_back({{"workload", total.example->workload},
                   {"params", total.example->params},
                   {"repeat", total.example->repeat},
                   {"devices", total.devices},
                   {"rate", total.rate},
                   {"unit", total.example->rate()->unit}});
  }
  return all;
}

}  // namespace

std::string json_text(const RunResult& result) {
  const Plan& plan = result.plan;
  Json results = Json::array();
  for (const Record& record : result.judgement.results) {
    results.push_back(record);
    results.back()["speed_judged"] = record.strictest_reference() != nullptr;
  }
  return dump({{"schema_version", schema_version},
               {"run_id", plan.run_id},
               {"host", plan.host},
               {"started", plan.started},
               {"command", plan.command},
               {"verdict", name_of(result.judgement.verdict)},
               {"finished", result.finished},
               {"actions", json_of(result.judgement.actions)},
               {"warnings", warnings_of(plan)},
               {"score", json_of(result.judgement.score)},
               {"notes", plan.notes},
               {"left_out", plan.left_out},
               {"journal", result.journal},
               {"system", result.system},
               {"devices", plan.devices},
               {"results", results},
               {"totals", json_of(totals_of(plan, result.judgement.results))}},
              2) +
         '\n';
}

std::string inventory_json_text(const Inventory& system) {
  Json json{{"schema_version", schema_version}};
  json.update(system);
  return dump(json, 2) + '\n';
}

std::string plan_json_text(const Plan& plan) {
  Json json{{"schema_version", schema_version}, {"dry_run", true}};
  json.update(plan);
  return dump(json, 2) + '\n';
}

}  // namespace hotsoak
