#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "model/evidence.hpp"
#include "model/health_state.hpp"
#include "model/judgement.hpp"
#include "model/repair.hpp"

/// The stored form of the model's types. Reading throws InputError, which names the key.
namespace hotsoak {

using Json = nlohmann::ordered_json;

void to_json(Json& json, const Fields& fields);
void from_json(const Json& json, Fields& fields);
void to_json(Json& json, const Inventory& inventory);
void from_json(const Json& json, Inventory& inventory);
void to_json(Json& json, const DeviceInfo& device);
void from_json(const Json& json, DeviceInfo& device);
void to_json(Json& json, const Plan& plan);
void from_json(const Json& json, Plan& plan);
void to_json(Json& json, const Record& record);
void from_json(const Json& json, Record& record);
void to_json(Json& json, const SensorWindow& window);
void from_json(const Json& json, SensorWindow& window);
void to_json(Json& json, const HostWindow& window);
void from_json(const Json& json, HostWindow& window);
void to_json(Json& json, const HealthState& state);
void from_json(const Json& json, HealthState& state);
void to_json(Json& json, const Repair& repair);
void from_json(const Json& json, Repair& repair);
void to_json(Json& json, const CaseResult& result);
void to_json(Json& json, const Finding& finding);
void to_json(Json& json, const Coverage& coverage);

/// A count that must be there.
std::size_t count_at(const Json& json, const char* key);

/// One line unless `indent` is given. Bytes that are not UTF-8 are replaced, never fatal.
std::string dump(const Json& json, int indent = -1);

}  // namespace hotsoak
