#include "model/stored/json.hpp"

#include "model/stored/json_fields.hpp"
#include "model/stored/keys.hpp"

namespace hotsoak {

void to_json(Json& json, const Fields& fields) {
  json = Json::object();
  for (const auto& [key, value] : fields) {
    json[key] = std::visit([](const auto& held) { return Json(held); }, value);
  }
}

void from_json(const Json& json, Fields& fields) { stored::read(json, fields); }

void to_json(Json& json, const Inventory& inventory) {
  json = inventory.facts;
  for (const auto& [name, rows] : inventory.tables) json[name] = rows;
  json["libraries"] = inventory.libraries;
  json["environment"] = inventory.environment;
}

void from_json(const Json& json, Inventory& inventory) { stored::read_inventory(json, inventory); }

void to_json(Json& json, const DeviceInfo& device) { json = stored::write(device); }
void from_json(const Json& json, DeviceInfo& device) { stored::read_members(json, device); }
void to_json(Json& json, const Plan& plan) { json = stored::write(plan); }
void from_json(const Json& json, Plan& plan) { stored::read_members(json, plan); }
void from_json(const Json& json, Record& record) { stored::read_members(json, record); }
void to_json(Json& json, const SensorWindow& window) { json = stored::write(window); }
void from_json(const Json& json, SensorWindow& window) { stored::read_members(json, window); }
void to_json(Json& json, const HostWindow& window) { json = stored::write(window); }
void from_json(const Json& json, HostWindow& window) { stored::read_members(json, window); }
void to_json(Json& json, const HealthState& state) { json = stored::write(state); }
void from_json(const Json& json, HealthState& state) { stored::read_members(json, state); }
void to_json(Json& json, const Finding& finding) { json = stored::write(finding); }
void to_json(Json& json, const Coverage& coverage) { json = stored::write(coverage); }

void to_json(Json& json, const Record& record) {
  json = stored::write(record);
  const Reference* strictest = record.strictest_reference();
  json["reference"] = strictest == nullptr ? Json() : stored::write(*strictest);
  json["share_of_peak"] = or_null(record.share_of_peak());
}

void to_json(Json& json, const CaseResult& result) {
  to_json(json, static_cast<const Record&>(result));
  json["speed_judged"] = result.strictest_reference() != nullptr;
  json["codes"] = result.codes;
  json["action"] = name_of(result.action);
  json["advice"] = text_or_null(result.advice);
}

void to_json(Json& json, const Repair& repair) {
  json = {{"host", repair.host},
          {"time", utc_text(repair.time)},
          {"time_fraction_seconds", fraction_of(repair.time).count()},
          {"device", text_or_null(repair.device)},
          {"note", repair.note}};
}

void from_json(const Json& json, Repair& repair) {
  std::string time;
  Seconds fraction{};
  stored::read_member<stored::plain>(json, "host", repair.host);
  stored::read_member<stored::plain>(json, "time", time);
  stored::read_member<stored::defaulted>(json, "time_fraction_seconds", fraction);
  stored::read_member<stored::defaulted>(json, "device", repair.device);
  stored::read_member<stored::plain>(json, "note", repair.note);
  const std::optional<UtcTime> whole = parse_utc(time);
  if (!whole)
    throw InputError(fmt::format("'time' is '{:.40}'; write it like 2026-03-01T14:05:00Z", time));
  repair.time = *whole + fraction;
}

std::size_t count_at(const Json& json, const char* key) {
  return stored::member_at<std::size_t>(json, key);
}

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace hotsoak
