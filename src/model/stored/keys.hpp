#pragma once

#include "model/evidence.hpp"
#include "model/health_state.hpp"
#include "model/host_window.hpp"
#include "model/judgement.hpp"
#include "model/stored/reflection.hpp"

/// Where the stored form of a type differs from its members. Keys are a contract with users'
/// scripts, so a member that is renamed needs a line here.
namespace hotsoak::stored {

using enum Storage;

template <>
inline constexpr std::array keys<NumaNode>{Key{"memory", "memory_bytes", null_if_empty},
                                           Key{"cache", "cache_bytes", null_if_empty}};
template <>
inline constexpr std::array keys<Fault>{Key{"cause", {}, sparse}};
template <>
inline constexpr std::array keys<DeviceInfo>{Key{"model", {}, null_if_empty},
                                             Key{"cores", {}, null_if_empty},
                                             Key{"memory", "memory_bytes", null_if_empty},
                                             Key{"free_memory", "free_memory_bytes", null_if_empty},
                                             Key{"cache", "cache_bytes", null_if_empty},
                                             Key{"stands_for", {}, sparse},
                                             Key{"core_groups", {}, sparse},
                                             Key{"core_threads", {}, sparse},
                                             Key{"ports", {}, sparse}};
template <>
inline constexpr Storage usual_storage<Port> = sparse;
template <>
inline constexpr Storage usual_storage<GroupDevice> = sparse;
template <>
inline constexpr Storage usual_storage<GroupHost> = sparse;
template <>
inline constexpr std::array keys<Trial>{Key{"stage"}, Key{"outcome"},
                                        Key{"size", "size_bytes", sparse}};
template <>
inline constexpr Storage usual_storage<Trial> = sparse;
template <>
inline constexpr Storage usual_storage<GroupRun> = sparse;
template <>
inline constexpr std::array keys<Coverage>{Key{"ports_tested", {}, sparse}};
template <>
inline constexpr Storage usual_storage<DeviceId> = sparse;
template <>
inline constexpr std::array keys<Notice>{Key{"absent_gpu", {}, sparse}};
template <>
inline constexpr Storage usual_storage<Hardware> = sparse;
template <>
inline constexpr std::array keys<SettleRule>{
    Key{"min_time", "min_seconds"}, Key{"bin", "bin_seconds"}, Key{"window", "window_seconds"},
    Key{"temperature_window", "temperature_window_seconds"}};
template <>
inline constexpr std::array keys<StopRule>{Key{"min_time", "min_seconds", defaulted},
                                           Key{"max_time", "max_seconds", defaulted}};
template <>
inline constexpr std::array keys<DutyCycle>{Key{"burst", "burst_seconds"},
                                            Key{"idle", "idle_seconds"}};
template <>
inline constexpr std::array keys<DataPath>{Key{"peer_group", "like"}, Key{"grouping", {}, sparse},
                                           Key{"port", {}, sparse}};
template <>
inline constexpr std::array keys<Case>{Key{"id", "case"},
                                       Key{"delay", "delay_seconds", defaulted},
                                       Key{"timeout", "timeout_seconds", defaulted},
                                       Key{"new_data", "new_data_seconds", sparse},
                                       Key{"inject", {}, null_if_empty},
                                       Key{"duty_cycle", "rhythm"},
                                       Key{"data_path", "crossing"},
                                       Key{"backend", {}, null_if_empty}};
template <>
inline constexpr std::array keys<Plan>{Key{"started_fraction", "started_fraction_seconds", sparse},
                                       Key{"look_back", {}, sparse}, Key{"rendezvous", {}, never},
                                       Key{"tests_ports", {}, sparse},
                                       // Format 1 has neither.
                                       Key{"notices", {}, defaulted}, Key{"policy", {}, defaulted}};
template <>
inline constexpr std::array keys<LookBack>{Key{"driver_silence", "driver_silence_seconds"}};
template <>
inline constexpr std::array keys<KnownPart>{Key{"kind"}};
template <>
inline constexpr Storage usual_storage<KnownPart> = sparse;
template <>
inline constexpr std::array keys<PastErrors>{Key{"ago", "ago_seconds"}, Key{"length", "seconds"}};
template <>
inline constexpr std::array keys<CounterTotals>{
    Key{"ago", "ago_seconds"}, Key{"before_fall", {}, sparse}, Key{"links", {}, sparse}};
template <>
inline constexpr std::array keys<HealthState>{Key{"time", "unix_seconds"}};
template <>
inline constexpr Storage usual_storage<RulePolicy> = sparse;
template <>
inline constexpr std::array keys<Policy>{Key{"expect_model", {}, null_if_empty},
                                         Key{"expect_memory", "expect_memory_bytes", null_if_empty},
                                         Key{"expect", {}, sparse}};

template <>
inline constexpr std::array keys<Summary>{Key{"interval", "ci95", plain}};
template <>
inline constexpr Storage usual_storage<Summary> = may_be_nan;
template <>
inline constexpr std::array keys<Metric>{Key{"summary", {}, inlined}};
template <>
inline constexpr std::array keys<Telemetry>{Key{"gauges", {}, never},
                                            Key{"unwatched", "unwatched_seconds", sparse}};
template <>
inline constexpr Storage usual_storage<Telemetry> = sparse;
template <>
inline constexpr std::array keys<Record>{Key{"case_id", "case"},
                                         Key{"model", {}, null_if_empty},
                                         Key{"implementation", {}, null_if_empty},
                                         Key{"injected", {}, null_if_empty},
                                         Key{"seconds", {}, null_if_empty},
                                         Key{"ended_at", "ended_at_seconds"},
                                         Key{"as_background_load", {}, sparse},
                                         Key{"groups", {}, sparse},
                                         Key{"replicas", {}, sparse}};
template <>
inline constexpr Storage usual_storage<Replica> = sparse;
template <>
inline constexpr std::array keys<Grouping>{Key{"runs_once", {}, sparse}};
template <>
inline constexpr std::array keys<SensorWindow>{Key{"until", "until_seconds"},
                                               Key{"case_id", "case"}};

template <>
inline constexpr std::array keys<HostWindow>{Key{"until", "until_seconds"},
                                             Key{"length", "seconds"}};
template <>
inline constexpr Storage usual_storage<HostWindow> = sparse;
template <>
inline constexpr std::array keys<Subject>{Key{"kind"}};
template <>
inline constexpr Storage usual_storage<Subject> = sparse;
template <>
inline constexpr std::array keys<Finding>{
    Key{"advice", {}, null_if_empty}, Key{"during", {}, null_if_empty},
    Key{"run_id", {}, sparse},        Key{"time", {}, sparse},
    Key{"status", {}, sparse},        Key{"is_of_sensor", {}, never},
    Key{"needs_state", {}, never},    Key{"outcome", {}, never},
    Key{"rank", {}, never},           Key{"is_told_by_message", {}, never},
    Key{"check", {}, never},          Key{"names_host", {}, never}};

template <>
struct Form<Seconds> {
  static Json write(Seconds time) { return time.count(); }
  static void read(const auto& json, Seconds& time) {
    require(json.is_number(), json, "number");
    time = Seconds(json.template get<double>());
  }
};

template <>
struct Form<UtcTime> {
  static Json write(UtcTime time) { return time.time_since_epoch().count(); }
  static void read(const auto& json, UtcTime& time) {
    require(json.is_number(), json, "number");
    time = UtcTime(Seconds(json.template get<double>()));
  }
};

template <>
struct Form<Bytes> {
  static Json write(Bytes size) { return size.count; }
  static void read(const auto& json, Bytes& size) { stored::read(json, size.count); }
};

template <>
struct Form<Interval> {
  static Json write(const Interval& ends) { return Json::array({ends.low, ends.high}); }
  static void read(const auto& json, Interval& ends) {
    require(json.is_array() && json.size() == 2, json, "pair of numbers");
    stored::read(json[0], ends.low);
    stored::read(json[1], ends.high);
  }
};

template <>
struct Form<Fields> {
  static Json write(const Fields& fields) { return fields; }
  static void read(const auto& json, Fields& fields) {
    for_each_member(json, [&](std::string_view key, const auto& value) {
      if (value.is_string()) {
        fields.set(key, std::string(value.template get<std::string_view>()));
      } else if (value.is_number_integer()) {
        fields.set(key, value.template get<std::int64_t>());
      } else if (value.is_number()) {
        fields.set(key, value.template get<double>());
      } else if (value.is_boolean()) {
        fields.set(key, value.template get<bool>());
      }
    });
  }
};

/// Its values stand beside its time.
template <>
struct Form<TimelinePoint> {
  static Json write(const TimelinePoint& point) {
    Json json{{"seconds", point.time.count()}};
    json.update(stored::write(point.values));
    return json;
  }
  static void read(const auto& json, TimelinePoint& point) {
    stored::read(json, point.values);
    if (const auto time = point.values.extract("seconds")) point.time = Seconds(time.mapped());
  }
};

/// Its gauges stand beside its other members.
template <>
struct Form<Telemetry> {
  static Json write(const Telemetry& telemetry) {
    Json json = stored::write(telemetry.gauges);
    write_members(telemetry, json);
    return json;
  }
  static void read(const auto& json, Telemetry& telemetry) {
    read_members(json, telemetry);
    for_each_member(json, [&](std::string_view name, const auto& value) {
      if (member_of(value, "mean")) stored::read(value, telemetry.gauges[std::string(name)]);
    });
  }
};

/// Its facts stand beside its tables.
void read_inventory(const auto& json, Inventory& inventory) {
  read(json, inventory.facts);
  for_each_member(json, [&](std::string_view name, const auto& value) {
    if (value.is_array()) read(value, inventory.tables[std::string(name)]);
    if (name == "libraries") read(value, inventory.libraries);
    if (name == "environment") read(value, inventory.environment);
  });
}

}  // namespace hotsoak::stored
