#include "model/stored/whole_numbers.hpp"

namespace hotsoak {
namespace {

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

}  // namespace

void to_json(Json& json, const Reference& reference) {
  json = {{"kind", reference.kind},
          {"source", reference.source},
          {"unit", reference.unit},
          {"expected", reference.expected},
          {"floor", reference.floor}};
}

void from_json(const Json& json, Reference& reference) {
  reference = {.kind = json.at("kind"),
               .source = json.at("source"),
               .unit = json.at("unit"),
               .expected = json.at("expected"),
               .floor = json.at("floor")};
}

void to_json(Json& json, const Peak& peak) {
  json = {{"source", peak.source}, {"rate", peak.rate}};
}

void from_json(const Json& json, Peak& peak) {
  peak = {.source = json.at("source"), .rate = json.at("rate")};
}

void to_json(Json& json, const TimelinePoint& point) {
  json = {{"seconds", point.time.count()}};
  for (const auto& [name, value] : point.values) json[name] = value;
}

void from_json(const Json& json, TimelinePoint& point) {
  point = {.time = seconds_at(json, "seconds"), .values = json};
  point.values.erase("seconds");
}

void to_json(Json& json, const Record& record) {
  Json metrics = Json::object();
  for (const auto& [name, metric] : record.metrics) metrics[name] = json_of(metric);
  const Reference* strictest = record.strictest_reference();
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
          {"advice", text_or_null(record.advice)},
          {"warnings", record.warnings},
          {"samples", record.samples},
          {"seconds", record.seconds > Seconds{} ? Json(record.seconds.count()) : Json()},
          {"metrics", metrics},
          {"reference", strictest == nullptr ? Json() : Json(*strictest)},
          {"references", record.references},
          {"peak", or_null(record.peak)},
          {"share_of_peak", or_null(record.share_of_peak())},
          {"check",
           {{"method", record.check.method},
            {"samples_checked", record.check.samples_checked},
            {"launches_run", record.check.launches_run},
            {"launches_checked", record.check.launches_checked}}},
          {"details", record.details},
          {"telemetry", record.telemetry},
          {"timeline", record.timeline}};
}

void from_json(const Json& json, Record& record) {
  const Json& check = json.at("check");
  record = {.case_id = whole_at(json, "case"),
            .workload = json.at("workload"),
            .device = json.at("device"),
            .model = text_at(json, "model"),
            .backend = json.at("backend"),
            .implementation = text_at(json, "implementation"),
            .params = json.at("params").get<Fields>(),
            .label = json.at("label"),
            .seed = whole_at(json, "seed"),
            .repeat = whole_at(json, "repeat"),
            .injected = text_at(json, "injected"),
            .outcome = parse_outcome(text_at(json, "outcome")),
            .reason = json.at("reason"),
            .advice = text_at(json, "advice"),
            .warnings = json.at("warnings"),
            .samples = whole_at(json, "samples"),
            .seconds = seconds_at(json, "seconds"),
            .references = json.at("references"),
            .peak = optional_at<Peak>(json, "peak"),
            .check = {.method = check.at("method"),
                      .samples_checked = whole_at(check, "samples_checked"),
                      .launches_run = whole_at(check, "launches_run"),
                      .launches_checked = whole_at(check, "launches_checked")},
            .details = json.at("details").get<Fields>(),
            .telemetry = json.at("telemetry"),
            .timeline = json.at("timeline")};
  for (const auto& [name, metric] : json.at("metrics").items()) {
    record.metrics[name] = metric_from(metric);
  }
}

}  // namespace hotsoak
