#include "results/stored_evidence.hpp"

#include <map>

#include "model/stored/json_fields.hpp"

namespace hotsoak {
namespace {

/// The members of the plan that stand at the top of the document.
constexpr std::array top_level_keys{"run_id",  "host",  "started", "command",
                                    "devices", "notes", "left_out"};

}  // namespace

Json evidence_beside(const Json& document, const Evidence& evidence) {
  Json plan = evidence.plan;
  for (const char* key : top_level_keys) plan.erase(key);
  plan["score_terms"] = Json::array();
  // A record has only the members in which it differs from its case's result.
  Json records = Json::array();
  for (const Record& record : evidence.records) {
    const Json& result = document.at("results").at(record.case_id);
    const Json whole = record;
    Json& differences = records.emplace_back(Json{{"case", record.case_id}});
    for (const auto& [key, value] : whole.items()) {
      const bool is_derived = key == "reference" || key == "share_of_peak";
      if (!is_derived && value != result.value(key, Json())) differences[key] = value;
    }
    if (result.contains("as_background_load"))
      differences["as_background_load"] = record.as_background_load;
  }
  Json begun = Json::array();
  for (const auto& [id, partial] : evidence.partials) begun.push_back(id);
  Json open_windows = Json::array();
  for (const auto& [device, window] : evidence.open_windows) open_windows.push_back(window);
  return {{"plan", std::move(plan)},
          {"records", std::move(records)},
          {"cases_under_way", std::move(begun)},
          {"sensors", evidence.windows},
          {"open_sensors", std::move(open_windows)},
          {"host", evidence.host_windows},
          {"interrupted_by", text_or_null(evidence.interrupted_by)}};
}

Evidence evidence_in(const Json& document) {
  const Json& stored = document.at("evidence");
  Json plan = stored.at("plan");
  for (const char* key : top_level_keys) plan[key] = document.at(key);
  Evidence evidence{.plan = plan,
                    .system = document.at("system"),
                    .windows = stored.at("sensors"),
                    .host_windows = stored.value("host", Json::array()),
                    .finished = document.at("finished"),
                    .interrupted_by = text_at(stored, "interrupted_by")};
  evidence.plan.score_terms.clear();

  // By id, since a script may have taken some results out. Their cases then count as not run.
  std::map<std::size_t, const Json*> results;
  for (const Json& result : document.at("results")) results[count_at(result, "case")] = &result;
  for (const Json& differences : stored.at("records")) {
    const auto result = results.find(count_at(differences, "case"));
    if (result == results.end()) continue;
    Json record = *result->second;
    record.update(differences);
    evidence.records.push_back(record);
  }
  for (const Json& id : stored.at("cases_under_way")) {
    if (const auto result = results.find(id); result != results.end()) {
      Record partial = *result->second;
      partial.warnings.clear();
      evidence.partials[result->first] = std::move(partial);
    }
  }
  for (const Json& open : stored.at("open_sensors")) {
    const SensorWindow window = open;
    if (evidence.plan.find_device(window.device) != nullptr) evidence.add_readings(window);
  }
  return evidence;
}

}  // namespace hotsoak
