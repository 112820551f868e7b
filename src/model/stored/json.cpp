#include "model/stored/json.hpp"

#include "model/stored/json_fields.hpp"

namespace hotsoak {
void to_json(Json& json, const Fields& fields) {
  json = Json::object();
  for (const auto& [key, value] : fields) {
    json[key] = std::visit([](const auto& held) { return Json(held); }, value);
  }
}

void from_json(const Json& json, Fields& fields) {
  for (const auto& [key, value] : json.items()) {
    if (value.is_boolean()) fields.set(key, value.get<bool>());
    if (value.is_number_integer()) fields.set(key, value.get<std::int64_t>());
    if (value.is_number_float()) fields.set(key, value.get<double>());
    if (value.is_string()) fields.set(key, value.get<std::string>());
  }
}

void to_json(Json& json, const Inventory& inventory) {
  json = inventory.facts;
  for (const auto& [name, rows] : inventory.tables) json[name] = rows;
  json["libraries"] = inventory.libraries;
  json["environment"] = inventory.environment;
}

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace hotsoak
