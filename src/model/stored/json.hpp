#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "model/inventory.hpp"
#include "model/record.hpp"

/// The stored form of the core types. Field names are a contract with users' scripts.
namespace hotsoak {

using Json = nlohmann::ordered_json;

void to_json(Json& json, const Fields& fields);
void from_json(const Json& json, Fields& fields);
void to_json(Json& json, const Inventory& inventory);
void to_json(Json& json, const Reference& reference);
void from_json(const Json& json, Reference& reference);
void to_json(Json& json, const Peak& peak);
void from_json(const Json& json, Peak& peak);
void to_json(Json& json, const ScoreTerm& term);
void from_json(const Json& json, ScoreTerm& term);
void to_json(Json& json, const TimelinePoint& point);
void from_json(const Json& json, TimelinePoint& point);
void to_json(Json& json, const Finding& finding);
void from_json(const Json& json, Finding& finding);
void to_json(Json& json, const NumaNode& node);
void from_json(const Json& json, NumaNode& node);
void to_json(Json& json, const Peer& peer);
void from_json(const Json& json, Peer& peer);
void to_json(Json& json, const DataPath& data_path);
void from_json(const Json& json, DataPath& data_path);
void to_json(Json& json, const DeviceInfo& device);
void from_json(const Json& json, DeviceInfo& device);
void to_json(Json& json, const Case& planned);
void from_json(const Json& json, Case& planned);
void to_json(Json& json, const Plan& plan);
void from_json(const Json& json, Plan& plan);
void to_json(Json& json, const Reading& reading);
void from_json(const Json& json, Reading& reading);
void to_json(Json& json, const Telemetry& telemetry);
void from_json(const Json& json, Telemetry& telemetry);
void to_json(Json& json, const Record& record);
void from_json(const Json& json, Record& record);

/// One line unless `indent` is given. Bytes that are not UTF-8 are replaced, never fatal.
std::string dump(const Json& json, int indent = -1);

}  // namespace hotsoak
