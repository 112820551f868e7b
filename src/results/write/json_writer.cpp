#include "judge/totals.hpp"
#include "model/stored/json_fields.hpp"
#include "results/stored_evidence.hpp"
#include "results/write/parts_at_fault.hpp"
#include "results/write/writers.hpp"

namespace hotsoak {
namespace {

Json warnings_of(std::span<const Finding> findings) {
  Json warnings = Json::array();
  for (const Finding& finding : findings) {
    if (finding.severity != Severity::warning || !finding.cases.empty()) continue;
    const std::string part = name_of(finding.subject);
    warnings.push_back(part.empty() ? finding.message : part + ": " + finding.message);
  }
  return warnings;
}

Json json_of(const std::vector<PartAtFault>& parts) {
  Json all = Json::array();
  for (const PartAtFault& part : parts) {
    const Subject& subject = part.worst->subject;
    Json& one = all.emplace_back(Json{{"device", part.name}});
    for (const auto& [key, text] : {std::pair{"model", subject.model},
                                    {"serial", subject.serial},
                                    {"pci_address", subject.pci_address},
                                    {"uuid", subject.uuid}}) {
      if (!text.empty()) one[key] = text;
    }
    one.update({{"outcome", name_of(part.worst->outcome)},
                {"problem", part.problem},
                {"failures", part.failures},
                {"advice", part.worst->advice},
                {"code", part.worst->code},
                {"action", name_of(part.worst->action)}});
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

Json json_of(const std::vector<TokenCost>& costs) {
  Json all = Json::array();
  for (const TokenCost& cost : costs) {
    all.push_back({{"workload", cost.example->workload},
                   {"params", cost.example->params},
                   {"repeat", cost.example->repeat},
                   {"devices", cost.devices},
                   {"per_million_tokens", cost.per_million}});
  }
  return all;
}

}  // namespace

std::string json_text(const RunResult& result) {
  const Plan& plan = result.evidence.plan;
  const Judgement& judgement = result.judgement;
  Json document{{"schema_version", schema_version},
                {"run_id", plan.run_id},
                {"host", plan.host},
                {"started", plan.started},
                {"command", plan.command},
                {"verdict", name_of(judgement.verdict)},
                {"finished", result.evidence.finished},
                {"findings", judgement.findings},
                {"coverage", judgement.coverage},
                {"actions", json_of(parts_at_fault(judgement, plan.host))},
                {"warnings", warnings_of(judgement.findings)},
                {"score", json_of(judgement.score)},
                {"notes", plan.notes},
                {"left_out", plan.left_out},
                {"journal", result.journal},
                {"system", result.evidence.system},
                {"devices", plan.devices},
                {"results", judgement.results},
                {"totals", json_of(totals_of(plan, judgement.results))}};
  if (const auto costs = token_costs_of(plan, judgement.results); !costs.empty())
    document["token_costs"] = json_of(costs);
  document["evidence"] = evidence_beside(document, result.evidence);
  return dump(document, 2) + '\n';
}

std::string inventory_json_text(const Inventory& system) {
  Json json{{"schema_version", schema_version}};
  json.update(system);
  return dump(json, 2) + '\n';
}

std::string plan_json_text(const Plan& plan, const std::vector<Finding>& findings) {
  Json json{{"schema_version", schema_version}, {"dry_run", true}};
  json.update(plan);
  json["findings"] = findings;
  return dump(json, 2) + '\n';
}

}  // namespace hotsoak
