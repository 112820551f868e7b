#include <nlohmann/json.hpp>

#include "core/json.hpp"
#include "report/writers.hpp"

namespace hotsoak {

std::string json_text(const RunResult& result) {
  const Plan& plan = result.plan;
  Json results = Json::array();
  for (const Record& record : result.judgement.results) {
    results.push_back(record);
    results.back()["speed_judged"] = record.reference.has_value();
  }
  return dump({{"schema_version", schema_version},
               {"run_id", plan.run_id},
               {"host", plan.host},
               {"started", plan.started},
               {"command", plan.command},
               {"verdict", name_of(result.judgement.verdict)},
               {"finished", result.finished},
               {"notes", plan.notes},
               {"left_out", plan.left_out},
               {"journal", result.journal},
               {"system", result.system},
               {"devices", plan.devices},
               {"results", results}},
              2) +
         '\n';
}

std::string plan_json_text(const Plan& plan) {
  Json json{{"schema_version", schema_version}, {"dry_run", true}};
  json.update(plan);
  return dump(json, 2) + '\n';
}

}  // namespace hotsoak
