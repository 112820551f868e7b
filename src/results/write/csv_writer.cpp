#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "judge/guests.hpp"
#include "judge/node.hpp"
#include "results/write/csv_cell.hpp"
#include "results/write/writers.hpp"

namespace hotsoak {
namespace {

std::string number(double value) { return fmt::format("{:.9g}", value); }

/// In microseconds. A copy has its latency as a metric, and a model among its details.
std::string latency_cell(const Record& record, const std::string& metric,
                         std::string_view detail_ms) {
  const auto of_model =
      record.rate() == nullptr ? std::nullopt : number_named(record.details, detail_ms);
  if (of_model) return number(1000 * *of_model);
  const auto found = record.metrics.find(metric);
  if (found == record.metrics.end()) return "";
  const std::map<std::string, double> scales{{"ns", 1e-3}, {"us", 1}, {"ms", 1e3}};
  const Metric& latency = found->second;
  return scales.contains(latency.unit) ? number(latency.summary.median * scales.at(latency.unit))
                                       : "";
}

/// Column names with their cells. New columns go at the end.
std::vector<std::pair<std::string_view, std::string>> cells_of(const RunResult& result,
                                                               const CaseResult& record) {
  const Metric* rate = record.rate();
  const auto figure = [&](double Summary::* which) {
    return rate == nullptr ? "" : number(rate->summary.*which);
  };
  const auto bound = [&](double Interval::* which) {
    return rate != nullptr && rate->summary.interval ? number(*rate->summary.interval.*which) : "";
  };
  const auto gauge = [&](const std::string& name, double Gauge::* which) {
    const auto found = record.telemetry.gauge(name);
    return found ? number(*found.*which) : "";
  };
  const DeviceInfo* device = result.evidence.plan.find_device(record.device);
  const Fields identity = device == nullptr ? Fields() : device->identity;
  // An idle link may narrow, and MIG turns NVLinks off.
  const auto link_count = [&](const std::string& name) {
    return record.samples == 0 || identity.flag("mig") ? "" : gauge(name, &Gauge::max);
  };
  const Reference* reference = record.strictest_reference();
  const auto number_if = [](std::optional<double> value) { return value ? number(*value) : ""; };
  const auto detail = [&](std::string_view key) {
    return csv_cell(record.details.text_or_empty(key));
  };
  return {
      {"run_id", csv_cell(result.evidence.plan.run_id)},
      {"host", csv_cell(result.evidence.plan.host)},
      {"device", csv_cell(record.device)},
      {"model", csv_cell(record.model)},
      {"backend", csv_cell(record.backend)},
      {"workload", csv_cell(record.workload)},
      {"dtype", csv_cell(record.params.text_or_empty("dtype"))},
      {"params", csv_cell(to_text(record.params))},
      {"repeat", std::to_string(record.repeat)},
      {"outcome", csv_cell(name_of(record.outcome))},
      {"unit", rate == nullptr ? "" : csv_cell(rate->unit)},
      {"median", figure(&Summary::median)},
      {"mean", figure(&Summary::mean)},
      {"min", figure(&Summary::min)},
      {"max", figure(&Summary::max)},
      {"ci95_low", bound(&Interval::low)},
      {"ci95_high", bound(&Interval::high)},
      {"samples", std::to_string(record.samples)},
      {"samples_checked", std::to_string(record.check.samples_checked)},
      {"seconds", record.samples == 0 ? "" : number(record.seconds.count())},
      {"speed_judged", reference != nullptr ? "true" : "false"},
      {"implementation", csv_cell(record.implementation)},
      {"injected", csv_cell(record.injected)},
      {"reason", csv_cell(record.reason)},
      {"warnings", csv_cell(fmt::format("{}", fmt::join(record.warnings, " | ")))},
      {"serial", csv_cell(identity.text_or_empty("serial"))},
      {"power_mean_w", gauge("power_w", &Gauge::mean)},
      {"temperature_max_c", gauge("temperature_c", &Gauge::max)},
      {"clock_mean_mhz", gauge("clock_mhz", &Gauge::mean)},
      {"work_per_joule", number_if(record.telemetry.work_per_joule)},
      {"reference", reference == nullptr ? "" : std::string(name_of(reference->kind))},
      {"share_of_peak", number_if(record.share_of_peak())},
      {"advice", csv_cell(record.advice)},
      {"label", csv_cell(record.label)},
      {"computed_in", detail("computed_in")},
      {"threads", device == nullptr || device->is_gpu() ? "" : std::to_string(device->cores)},
      {"share_of_reference",
       reference == nullptr
           ? ""
           : number(record.metric_in(reference->unit)->summary.median / reference->expected)},
      {"driver", csv_cell(identity.text_or_empty("driver"))},
      {"vbios", csv_cell(identity.text_or_empty("vbios"))},
      {"measured_from", detail("measured_from")},
      {"near_host", detail("near_host")},
      {"near_device", detail("near_device")},
      {"far_host", detail("far_host")},
      {"far_device", detail("far_device")},
      {"paced_by_host", is_paced_by_host(record, record.facts()) ? "true" : ""},
      // All the time lost to others: waiting, stolen time and half of `cpu_shared`.
      {"cpu_waited", record.details.has("cpu_waited") ? number(record.facts().cpu_lost()) : ""},
      {"host_cores", identity.text_or_empty("host_cores")},
      {"codes", fmt::format("{}", fmt::join(record.codes, " "))},
      {"action", record.codes.empty() ? "" : std::string(name_of(record.action))},
      {"pcie_width", link_count("pcie_width")},
      {"nvlinks", link_count("nvlinks_active")},
      // In a virtual machine: `cpu`, or `path` for a disk.
      {"shared_with_guests",
       std::string(name_of(shared_with_guests(facts_in<DeviceFacts>(identity), record.facts())))},
      {"started", csv_cell(result.evidence.plan.started)},
      {"latency_us", latency_cell(record, "latency", "latency_p50_ms")},
      {"latency_p99_us", latency_cell(record, "latency_p99", "latency_p99_ms")},
      {"revision", detail("revision")}};
}

}  // namespace

std::string csv_text(const RunResult& result) {
  std::string csv;
  const auto add_row = [&](const CaseResult& record, auto part) {
    for (const auto& column : cells_of(result, record)) csv += std::string(column.*part) + ',';
    csv.back() = '\n';
  };
  using Column = std::pair<std::string_view, std::string>;
  add_row(CaseResult{}, &Column::first);
  for (const CaseResult& record : result.judgement.results) add_row(record, &Column::second);
  return csv;
}

}  // namespace hotsoak
