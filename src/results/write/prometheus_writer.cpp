#include "results/write/prometheus_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "base/text.hpp"
#include "model/health_state.hpp"
#include "results/write/case_names.hpp"

namespace hotsoak {
namespace {

/// With a leading comma. Prometheus takes an empty label for an absent one.
std::string label(std::string_view name, std::string_view value) {
  std::string quoted;
  for (const char letter : strict_text(value)) {
    if (letter == '\\' || letter == '"') quoted += '\\';
    quoted += letter;
  }
  return value.empty() ? "" : fmt::format(",{}=\"{}\"", name, quoted);
}

/// Keeps each metric's samples together, as the format demands.
class Gauges {
 public:
  explicit Gauges(std::string common_labels) : common_labels_(std::move(common_labels)) {}

  void add(std::string_view name, std::string_view help, const std::string& labels, double value) {
    if (!std::isfinite(value)) return;
    std::string& lines = lines_[std::string(name)];
    if (lines.empty())
      lines = fmt::format("# HELP hotsoak_{0} {1}\n# TYPE hotsoak_{0} {2}\n", name, help,
                          name.ends_with("_total") ? "counter" : "gauge");
    const std::string all = common_labels_ + labels;
    lines +=
        fmt::format("hotsoak_{}{{{}}} {:.12g}\n", name, all.empty() ? all : all.substr(1), value);
  }

  [[nodiscard]] std::string text() const {
    std::string all;
    for (const auto& [name, lines] : lines_) all += lines;
    return all;
  }

 private:
  std::string common_labels_;
  std::map<std::string, std::string> lines_;
};

struct BaseUnit {
  std::string_view unit;
  std::string_view name;
  double scale;
};

constexpr std::array base_units{BaseUnit{"GFLOP/s", "flops", 1e9},
                                BaseUnit{"GOP/s", "operations_per_second", 1e9},
                                BaseUnit{"GB/s", "bytes_per_second", 1e9},
                                BaseUnit{"MB/s", "bytes_per_second", 1e6},
                                BaseUnit{"MLUPS", "updates_per_second", 1e6},
                                BaseUnit{"ms", "seconds", 1e-3},
                                BaseUnit{"us", "seconds", 1e-6},
                                BaseUnit{"ns", "seconds", 1e-9},
                                BaseUnit{"%", "ratio", 1e-2},
                                BaseUnit{"x", "ratio", 1}};

void add_figures(const CaseResult& record, const std::string& labels, Gauges& gauges) {
  for (const auto& [name, metric] : record.metrics) {
    const auto* base = std::ranges::find(base_units, metric.unit, &BaseUnit::unit);
    if (base == base_units.end()) {
      gauges.add("case_figure", "The median of verified samples, in the unit of its label.",
                 labels + label("metric", name) + label("unit", metric.unit),
                 metric.summary.median);
    } else {
      gauges.add(fmt::format("case_{}", base->name), "The median of verified samples.",
                 labels + label("metric", name), metric.summary.median * base->scale);
    }
  }
  const Reference* reference = record.strictest_reference();
  if (reference != nullptr)
    gauges.add("case_reference_ratio", "The rate over its strictest reference's.",
               labels + label("reference", name_of(reference->kind)),
               record.metric_in(reference->unit)->summary.median / reference->expected);
  if (const auto share = record.share_of_peak())
    gauges.add("case_peak_ratio", "The rate over the hardware's peak.", labels, *share);
  if (const auto power = record.telemetry.gauge("power_w"))
    gauges.add("case_power_watts", "The mean power under load.", labels, power->mean);
  if (const auto heat = record.telemetry.gauge("temperature_c"))
    gauges.add("case_temperature_celsius", "The highest temperature.", labels, heat->max);
}

void add_verdict(std::string_view name, const std::string& labels, Verdict found, Gauges& gauges) {
  for (const Verdict verdict : {Verdict::pass, Verdict::fail, Verdict::inconclusive})
    gauges.add(name, "1 for the verdict that was reached, and 0 for the others.",
               labels + label("verdict", name_of(verdict)), verdict == found ? 1 : 0);
}

void add_findings(std::span<const Finding> findings, Gauges& gauges) {
  std::set<std::string> series;
  for (const Finding& finding : findings) {
    const Subject& subject = finding.subject;
    const std::string labels = label("code", finding.code) + label("kind", name_of(subject.kind)) +
                               label("subject_host", subject.host) +
                               label("subject", name_of(subject)) +
                               label("serial", subject.serial) + label("path", subject.path);
    // The worst comes first.
    if (series.insert(labels).second)
      gauges.add("finding", "1 for each code and subject.",
                 labels + label("severity", name_of(finding.severity)) +
                     label("action", name_of(finding.action)),
                 1);
  }
}

void add_run(const RunResult& result, Gauges& gauges) {
  const Plan& plan = result.evidence.plan;
  add_verdict("verdict", "", result.judgement.verdict, gauges);
  gauges.add("run_finished", "0 while a run goes on, and after it was killed.", "",
             result.evidence.finished ? 1 : 0);
  gauges.add("run_info", "Which run this is.",
             label("run_id", plan.run_id) + label("version", HOTSOAK_VERSION) +
                 label("job_id", result.evidence.system.facts.text_or_empty("job_id")),
             1);
  if (const auto start = parse_utc(plan.started))
    gauges.add("run_start_timestamp_seconds", "When the run began.", "",
               start->time_since_epoch().count());
  gauges.add("gpus", "GPUs in the run. With none, the verdict is on the CPU alone.", "",
             static_cast<double>(std::ranges::count_if(plan.devices, [](const DeviceInfo& device) {
               return device.is_gpu() && !device.model.empty();
             })));
  if (const auto score = result.judgement.score.overall)
    gauges.add("score", "The overall score, in which 100 is the fixed references.", "", *score);
  for (const DeviceInfo& device : plan.devices) {
    std::string labels = label("device", device.name) + label("model", device.model);
    for (const char* key : {"serial", "uuid", "pci_address"})
      labels += label(key, device.identity.text_or_empty(key));
    gauges.add("device_info", "What a device is.", labels, 1);
  }
}

void add_sensors(const Evidence& evidence, Gauges& gauges) {
  for (const auto& [part, totals] : counter_totals(evidence.system)) {
    const auto gpu = std::ranges::find(evidence.plan.devices, part,
                                       [](const DeviceInfo& device) { return device.id().uuid; });
    const bool is_gpu = gpu != evidence.plan.devices.end();
    const std::string labels = label("device", is_gpu ? gpu->name : part) +
                               label("serial", is_gpu ? gpu->id().serial : "");
    for (const auto& [counter, total] : totals.counts)
      gauges.add("errors_total", "An error counter, since the part was last reset.",
                 labels + label("counter", counter), total);
  }
  for (const SensorWindow& window : evidence.windows) {
    const std::string labels = label("device", window.device);
    if (const auto heat = window.telemetry.gauge("temperature_c"))
      gauges.add("temperature_celsius", "The temperature at a health check.", labels, heat->max);
    if (const auto power = window.telemetry.gauge("power_w"))
      gauges.add("power_watts", "The power at a health check.", labels, power->mean);
  }
}

std::string health_label() { return label("command", "health"); }

}  // namespace

bool holds_failed_check(std::string_view metrics) {
  return std::ranges::any_of(split(metrics, '\n'), [](const std::string& line) {
    return line.starts_with("hotsoak_verdict{") &&
           line.ends_with(label("verdict", "fail") + "} 1") &&
           line.find(health_label()) == std::string::npos;
  });
}

std::string prometheus_text(const RunResult& result) {
  // The collector refuses two files that have a series in common.
  const Fields& facts = result.evidence.system.facts;
  const bool shares_host = facts.has("ranks_on_host") && facts.count("ranks_on_host") > 1;
  const Plan& plan = result.evidence.plan;
  const bool is_health = plan.is_health_check() && !plan.settings.flag("with_health");
  Gauges gauges(label("host", plan.host) + (is_health ? health_label() : "") +
                label("command", plan.settings.flag("with_health") ? "prolog" : "") +
                label("rank", shares_host ? facts.text_or_empty("rank") : ""));
  add_run(result, gauges);
  if (is_health) add_sensors(result.evidence, gauges);
  add_findings(result.judgement.findings, gauges);

  CaseNames names;
  std::map<std::string, Verdict> worst;
  for (const CaseResult& record : result.judgement.results) {
    const std::string labels = label("device", record.device) + label("workload", record.workload) +
                               label("case", names.next(record)) +
                               label("injected", record.injected);
    gauges.add("case_outcome", "1, with the case's outcome as a label.",
               labels + label("outcome", name_of(record.outcome)), 1);
    add_figures(record, labels, gauges);
    // A search of the network may have blamed any host, which its finding names.
    if (!record.has_trials())
      worst[record.device] = std::max(worst[record.device], verdict_of(record.outcome));
  }
  for (const auto& [device, verdict] : worst)
    add_verdict("device_verdict", label("device", device), verdict, gauges);
  return gauges.text();
}

}  // namespace hotsoak
