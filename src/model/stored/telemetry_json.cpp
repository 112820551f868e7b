#include "model/stored/whole_numbers.hpp"

namespace hotsoak {

void to_json(Json& json, const Reading& reading) {
  json = {{"device", reading.device},
          {"time", reading.time.count()},
          {"requested", reading.requested},
          {"gauges", reading.gauges},
          {"counters", reading.counters},
          {"throttle", or_null(reading.throttle)},
          {"xids", or_null(reading.xids)},
          {"nvlinks_down", reading.nvlinks_down},
          {"lost", reading.lost}};
}

void from_json(const Json& json, Reading& reading) {
  reading = {.device = json.at("device"),
             .time = Seconds(json.at("time").get<double>()),
             .requested = json.at("requested"),
             .gauges = json.at("gauges"),
             .counters = json.at("counters"),
             .throttle = optional_at<std::set<std::string>>(json, "throttle"),
             .xids = optional_at<std::set<int>>(json, "xids"),
             .nvlinks_down = json.at("nvlinks_down"),
             .lost = json.at("lost")};
}

void to_json(Json& json, const Telemetry& telemetry) {
  json = Json::object();
  if (telemetry.readings > 0) json["readings"] = telemetry.readings;
  for (const auto& [name, gauge] : telemetry.gauges) {
    json[name] = {{"min", gauge.min}, {"mean", gauge.mean}, {"max", gauge.max}};
  }
  if (telemetry.work_per_joule) json["work_per_joule"] = *telemetry.work_per_joule;
  if (!telemetry.increases.empty()) json["increases"] = telemetry.increases;
  if (telemetry.throttle) json["throttle"] = *telemetry.throttle;
  if (telemetry.xids) json["xids"] = *telemetry.xids;
  if (!telemetry.nvlinks_down.empty()) json["nvlinks_down"] = telemetry.nvlinks_down;
  if (telemetry.lost) json["lost"] = true;
}

void from_json(const Json& json, Telemetry& telemetry) {
  telemetry = {.readings = optional_whole_at(json, "readings").value_or(0),
               .increases = json.value("increases", std::map<std::string, double>()),
               .nvlinks_down = whole_numbers<std::set<int>>(
                   json.value("nvlinks_down", Json::array()), "nvlinks_down"),
               .lost = json.value("lost", false),
               .work_per_joule = optional_at<double>(json, "work_per_joule")};
  if (const Json xids = json.value("xids", Json()); !xids.is_null())
    telemetry.xids = whole_numbers<std::set<int>>(xids, "xids");
  if (const Json throttle = json.value("throttle", Json()); !throttle.is_null()) {
    auto& counts = telemetry.throttle.emplace();
    for (const auto& [reason, count] : throttle.get_ref<const Json::object_t&>())
      counts[reason] = whole_number(count, reason);
  }
  for (const auto& [name, value] : json.items()) {
    if (value.contains("mean")) {
      telemetry.gauges[name] = {
          .min = value.at("min"), .mean = value.at("mean"), .max = value.at("max")};
    }
  }
}

}  // namespace hotsoak
