#include "cli/terminal/result_columns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "judge/rules/throttle.hpp"

namespace hotsoak {
namespace {

/// At most three decimals and at least one.
std::string runtime_text(Seconds runtime) {
  std::string text = with_decimals(runtime.count(), 3);
  while (text.ends_with('0') && !text.ends_with(".0")) text.pop_back();
  return text;
}

}  // namespace

Columns result_columns(const Plan& plan, const CaseResult& record, const Wording& wording,
                       bool verbose) {
  const Metric* rate = finished_rate(record);
  const auto figure = [&](double Summary::* which) {
    return rate == nullptr ? "" : with_decimals(rate->summary.*which * wording.per_rate, 4);
  };
  const auto gauge = [&](const std::string& name, double Gauge::* which, int decimals,
                         double unit = 1) {
    const auto found = record.telemetry.gauge(name);
    return found ? with_decimals(*found.*which / unit, decimals) : "";
  };
  const DeviceInfo* device = plan.find_device(record.device);
  Columns columns{{"hostname", plan.host},
                  {"gpu", wording.gpu},
                  {"gpu_model", wording.model},
                  {"serial", device == nullptr ? "" : device->identity.text_or_empty("serial")},
                  {"benchmark", wording.benchmark},
                  {"dtype", wording.dtype},
                  {"iterations", rate == nullptr ? "" : std::to_string(record.samples)},
                  {"runtime_s", rate == nullptr ? "" : runtime_text(record.seconds)},
                  {"min", figure(&Summary::min)},
                  {"mean", figure(&Summary::mean)},
                  {"max", figure(&Summary::max)},
                  {"unit", rate == nullptr ? "" : wording.unit},
                  {"power_avg_w", gauge("power_w", &Gauge::mean, 1)},
                  {"temp_max_c", gauge("temperature_c", &Gauge::max, 0)}};
  if (!verbose) return columns;
  columns.insert(
      columns.end(),
      {{"sm_util_mean", gauge("utilisation_percent", &Gauge::mean, 0)},
       {"mem_bw_util_mean", gauge("memory_utilisation_percent", &Gauge::mean, 0)},
       {"gpu_clock_mean", record.device == "cpu" ? "" : gauge("clock_mhz", &Gauge::mean, 0)},
       {"mem_used_gb_mean", gauge("memory_used_bytes", &Gauge::mean, 2, gibibytes(1).real())},
       {"throttled", was_throttled(record) ? "true" : "false"}});
  return columns;
}

const Metric* finished_rate(const CaseResult& record) {
  return verdict_of(record.outcome) == Verdict::inconclusive ? nullptr : record.rate();
}

std::string with_decimals(std::optional<double> value, int decimals) {
  return value ? fmt::format("{:.{}f}", *value, decimals) : "";
}

}  // namespace hotsoak
