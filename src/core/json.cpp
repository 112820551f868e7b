#include "core/json.hpp"

#include "core/json_fields.hpp"

namespace hotsoak {
namespace {

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json count_or_null(std::uint64_t count) { return count == 0 ? Json() : Json(count); }

std::string text_at(const Json& json, const char* key) {
  return optional_at<std::string>(json, key).value_or("");
}
std::uint64_t count_at(const Json& json, const char* key) {
  return optional_at<std::uint64_t>(json, key).value_or(0);
}
Seconds seconds_at(const Json& json, const char* key) {
  return Seconds(optional_at<double>(json, key).value_or(0));
}

Json json_of(const Metric& metric) {
  const Summary& summary = metric.summary;
  const auto& interval = summary.interval;
  return {
      {"unit", metric.unit},  {"median", summary.median},
      {"mean", summary.mean}, {"min", summary.min},
      {"max", summary.max},   {"ci95", interval ? Json{interval->low, interval->high} : Json()}};
}

Metric metric_from(const Json& json) {
  Metric metric{.unit = json.at("unit"),
                .summary = {.median = json.at("median"),
                            .mean = json.at("mean"),
                            .min = json.at("min"),
                            .max = json.at("max")}};
  if (const auto ends = optional_at<std::pair<double, double>>(json, "ci95")) {
    metric.summary.interval = {.low = ends->first, .high = ends->second};
  }
  return metric;
}

Json json_of(const StopRule& stop) {
  return {{"warmup_samples", stop.warmup_samples},    {"min_samples", stop.min_samples},
          {"max_samples", or_null(stop.max_samples)}, {"min_seconds", stop.min_time.count()},
          {"max_seconds", stop.max_time.count()},     {"stable_within", stop.stable_within}};
}

StopRule stop_rule_from(const Json& json) {
  return {.warmup_samples = json.at("warmup_samples"),
          .min_samples = json.at("min_samples"),
          .max_samples = optional_at<std::size_t>(json, "max_samples"),
          .min_time = seconds_at(json, "min_seconds"),
          .max_time = seconds_at(json, "max_seconds"),
          .stable_within = json.at("stable_within")};
}

}  // namespace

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

void to_json(Json& json, const DeviceInfo& device) {
  json = {{"name", device.name},
          {"backend", device.backend},
          {"model", text_or_null(device.model)},
          {"cores", count_or_null(device.cores)},
          {"memory_bytes", count_or_null(device.memory.count)},
          {"free_memory_bytes", count_or_null(device.free_memory.count)},
          {"cache_bytes", count_or_null(device.cache.count)},
          {"cpus", device.cpus},
          {"missing_types", device.missing_types},
          {"identity", device.identity},
          {"fault", device.fault ? Json{{"outcome", name_of(device.fault->outcome)},
                                        {"reason", device.fault->reason}}
                                 : Json()}};
}

void from_json(const Json& json, DeviceInfo& device) {
  device = {.name = json.at("name"),
            .backend = json.at("backend"),
            .model = text_at(json, "model"),
            .cores = count_at(json, "cores"),
            .memory = {count_at(json, "memory_bytes")},
            .free_memory = {count_at(json, "free_memory_bytes")},
            .cache = {count_at(json, "cache_bytes")},
            .cpus = json.at("cpus"),
            .missing_types = json.at("missing_types"),
            .identity = json.at("identity").get<Fields>()};
  if (const Json& fault = json.at("fault"); !fault.is_null()) {
    device.fault = {.outcome = parse_outcome(text_at(fault, "outcome")),
                    .reason = fault.at("reason")};
  }
}

void to_json(Json& json, const Case& planned) {
  json = {{"case", planned.id},
          {"step", planned.step},
          {"workload", planned.workload},
          {"device", planned.device},
          {"params", planned.params},
          {"label", planned.label},
          {"seed", planned.seed},
          {"repeat", planned.repeat},
          {"stop", json_of(planned.stop)},
          {"delay_seconds", planned.delay.count()},
          {"timeout_seconds", planned.timeout.count()},
          {"inject", text_or_null(planned.inject)}};
}

void from_json(const Json& json, Case& planned) {
  planned = {.id = json.at("case"),
             .step = json.at("step"),
             .workload = json.at("workload"),
             .device = json.at("device"),
             .params = json.at("params").get<Fields>(),
             .label = json.at("label"),
             .seed = json.at("seed"),
             .repeat = json.at("repeat"),
             .stop = stop_rule_from(json.at("stop")),
             .delay = seconds_at(json, "delay_seconds"),
             .timeout = seconds_at(json, "timeout_seconds"),
             .inject = text_at(json, "inject")};
}

void to_json(Json& json, const Plan& plan) {
  json = {{"run_id", plan.run_id},   {"host", plan.host},         {"started", plan.started},
          {"command", plan.command}, {"settings", plan.settings}, {"devices", plan.devices},
          {"cases", plan.cases},     {"left_out", plan.left_out}, {"notes", plan.notes}};
}

void from_json(const Json& json, Plan& plan) {
  plan = {.run_id = json.at("run_id"),
          .host = json.at("host"),
          .started = json.at("started"),
          .command = json.at("command"),
          .settings = json.at("settings").get<Fields>(),
          .devices = json.at("devices"),
          .cases = json.at("cases"),
          .left_out = json.at("left_out"),
          .notes = json.at("notes")};
}

void to_json(Json& json, const Record& record) {
  Json metrics = Json::object();
  for (const auto& [name, metric] : record.metrics) metrics[name] = json_of(metric);
  Json reference;
  if (record.reference) {
    reference = {{"source", record.reference->source},
                 {"expected", record.reference->expected},
                 {"floor", record.reference->floor}};
  }
  json = {{"case", record.case_id},
          {"workload", record.workload},
          {"device", record.device},
          {"model", text_or_null(record.model)},
          {"backend", record.backend},
          {"implementation", text_or_null(record.implementation)},
          {"params", record.params},
          {"label", record.label},
          {"seed", record.seed},
          {"repeat", record.repeat},
          {"injected", text_or_null(record.injected)},
          {"outcome", name_of(record.outcome)},
          {"reason", record.reason},
          {"warnings", record.warnings},
          {"samples", record.samples},
          {"seconds", record.seconds > Seconds{} ? Json(record.seconds.count()) : Json()},
          {"metrics", metrics},
          {"reference", reference},
          {"check",
           {{"method", record.check.method},
            {"samples_checked", record.check.samples_checked},
            {"launches_run", record.check.launches_run},
            {"launches_checked", record.check.launches_checked}}},
          {"details", record.details},
          {"telemetry", record.telemetry}};
}

void from_json(const Json& json, Record& record) {
  const Json& check = json.at("check");
  record = {.case_id = json.at("case"),
            .workload = json.at("workload"),
            .device = json.at("device"),
            .model = text_at(json, "model"),
            .backend = json.at("backend"),
            .implementation = text_at(json, "implementation"),
            .params = json.at("params").get<Fields>(),
            .label = json.at("label"),
            .seed = json.at("seed"),
            .repeat = json.at("repeat"),
            .injected = text_at(json, "injected"),
            .outcome = parse_outcome(text_at(json, "outcome")),
            .reason = json.at("reason"),
            .warnings = json.at("warnings"),
            .samples = json.at("samples"),
            .seconds = seconds_at(json, "seconds"),
            .check = {.method = check.at("method"),
                      .samples_checked = check.at("samples_checked"),
                      .launches_run = check.at("launches_run"),
                      .launches_checked = check.at("launches_checked")},
            .details = json.at("details").get<Fields>(),
            .telemetry = json.at("telemetry")};
  for (const auto& [name, metric] : json.at("metrics").items()) {
    record.metrics[name] = metric_from(metric);
  }
  if (const Json& reference = json.at("reference"); !reference.is_null()) {
    record.reference = {.source = reference.at("source"),
                        .expected = reference.at("expected"),
                        .floor = reference.at("floor")};
  }
}

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace hotsoak
