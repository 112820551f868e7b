#include <fmt/format.h>

#include <cmath>

#include "compat/torch_hammer/results.hpp"
#include "judge/rules/throttle.hpp"
#include "results/write/csv_cell.hpp"

namespace hotsoak::compat::hammer {
namespace {

/// One benchmark's results on all the devices.
class Test {
 public:
  void add(const Result& result) {
    results_.push_back(&result);
    if (result.figures) means_.push_back(result.figures->mean);
  }

  [[nodiscard]] std::span<const Result* const> results() const { return results_; }
  [[nodiscard]] const Result& first() const { return *results_.front(); }
  [[nodiscard]] std::size_t measured() const { return means_.size(); }

  [[nodiscard]] double total() const {
    double sum = 0;
    for (const double mean : means_) sum += mean;
    return sum;
  }

  /// The sample's standard deviation in percent of its mean.
  [[nodiscard]] double variation() const {
    if (measured() < 2) return 0;
    double squares = 0;
    for (const double mean : means_) squares += std::pow(mean - average(), 2);
    return 100 * std::sqrt(squares / static_cast<double>(measured() - 1)) / average();
  }

  [[nodiscard]] bool is_fastest(const Result& result) const {
    const auto fastest = std::ranges::max_element(
        results_, {}, [](const Result* any) { return any->figures.value_or(Summary{}).mean; });
    return *fastest == &result && result.passed();
  }

  [[nodiscard]] bool is_outlier(const Result& result, double threshold_percent) const {
    const Reference* reference = result.record.strictest_reference();
    const bool lags_its_siblings = result.record.outcome == Outcome::slow && reference != nullptr &&
                                   reference->kind == ReferenceKind::siblings;
    return result.figures &&
           (lags_its_siblings ||
            100 * std::abs(result.figures->mean - average()) > threshold_percent * average());
  }

  [[nodiscard]] std::string notes_on(const Result& result) const {
    const Outcome outcome = result.record.outcome;
    if (result.is_inefficient && (result.passed() || outcome == Outcome::slow))
      return fmt::format("Low efficiency ({:.0f}%)", result.efficiency.value_or(0));
    if (outcome == Outcome::unhealthy && was_throttled(result.record)) return "Throttled";
    if (!result.passed()) return result.record.reason;
    return is_fastest(result) ? "Fastest" : "";
  }

 private:
  [[nodiscard]] double average() const { return total() / static_cast<double>(measured()); }

  std::vector<const Result*> results_;
  std::vector<double> means_;
};

std::map<std::size_t, Test> tests_in(const Results& results) {
  std::map<std::size_t, Test> by_step;
  for (const auto& [id, result] : results.cases) by_step[results.plan().cases[id].step].add(result);
  return by_step;
}

std::optional<double> gauge_of(const Result& result, const std::string& name,
                               double Gauge::* which) {
  const auto gauge = result.record.telemetry.gauge(name);
  return gauge ? std::optional(*gauge.*which) : std::nullopt;
}

std::string parameters_of(const Result& result) {
  const Fields& params = result.record.params;
  std::string text = "dtype=" + result.wording.dtype;
  if (params.has("batch") && params.has("m"))
    text += fmt::format(", batch={}, M×N×K={}×{}×{}", params.count("batch"), params.count("m"),
                        params.count("n"), params.count("k"));
  return text;
}

std::string telemetry_text(const Result& result) {
  struct Shown {
    const char* gauge;
    const char* name;
    const char* unit;
  };
  std::string text;
  for (const auto& [gauge, name, unit] : {Shown{"utilisation_percent", "SM", "%"},
                                          {"temperature_c", "Temp", "C"},
                                          {"power_w", "Power", "W"},
                                          {"clock_mhz", "Clock", "MHz"}}) {
    if (const auto found = result.record.telemetry.gauge(gauge))
      text += fmt::format("{}{} {:.0f}/{:.0f}/{:.0f}{}", text.empty() ? "" : ", ", name, found->min,
                          found->mean, found->max, unit);
  }
  return text.empty() ? "No telemetry data" : text + " (min/mean/max)";
}

void log_details(const Test& test, double outlier_percent, Log& log) {
  std::string line;
  for (int column = 0; column < 80; ++column) line += "─";
  for (const std::string& text :
       {line, "Test: " + test.first().wording.benchmark, line,
        "Parameters: " + parameters_of(test.first()),
        fmt::format("Performance ({}): min / mean / max", test.first().wording.unit)})
    log.info(text);
  for (const Result* result : test.results()) {
    const std::optional<Summary>& figures = result->figures;
    log.info(fmt::format("  GPU {}: {}{}{}", result->wording.gpu,
                         figures ? fmt::format("{:10.2f} / {:10.2f} / {:10.2f}", figures->min,
                                               figures->mean, figures->max)
                                 : "failed",
                         test.is_fastest(*result) ? " [FASTEST]" : "",
                         test.is_outlier(*result, outlier_percent) ? " [OUTLIER]" : ""));
  }
  constexpr double worth_saying = 5;  // percent
  if (test.variation() > worth_saying)
    log.info(
        fmt::format("  Coefficient of Variation: {:.1f}% (spread across GPUs)", test.variation()));
  log.info("");
  log.info("Telemetry Statistics:");
  for (const Result* result : test.results())
    log.info(fmt::format("  GPU {}: {}", result->wording.gpu, telemetry_text(*result)));
  log.info("");
}

void log_table(const Results& results, const Test& test, Log& log) {
  const Wording& wording = test.first().wording;
  const auto with_unit = [](std::optional<double> value, int decimals, const std::string& unit) {
    return value ? with_decimals(value, decimals) + unit : "N/A";
  };
  log.info(fmt::format("Test: {} ({})", wording.benchmark, wording.dtype));
  log.info("GPU  | Serial       | Performance   | Power(avg) | Temp(max) | Status | Notes");
  log.info(
      "----+--------------+---------------+------------+-----------+--------+--------------------");
  for (const Result* result : test.results()) {
    const auto mean = result->figures ? std::optional(result->figures->mean) : std::nullopt;
    log.info(fmt::format("{:4} | {:12} | {:13} | {:10} | {:9} | {:6} | {}", result->wording.gpu,
                         serial_of(results.device_of(*result)),
                         with_unit(mean, 1, ' ' + wording.unit),
                         with_unit(gauge_of(*result, "power_w", &Gauge::mean), 0, "W"),
                         with_unit(gauge_of(*result, "temperature_c", &Gauge::max), 0, "C"),
                         result->passed() ? "PASS" : "FAIL", test.notes_on(*result)));
  }
  log.info("");
  log.info(fmt::format("Aggregate: {:.1f} {} across {} GPUs | Variation: CV={:.1f}%", test.total(),
                       wording.unit, test.measured(), test.variation()));
  log.info("");
}

}  // namespace

void log_summary(const Results& results, Log& log) {
  const std::map<std::size_t, Test> tests = tests_in(results);
  const auto heading = [&](std::string_view text) {
    log.info(text);
    log.rule();
    log.info("");
  };
  log.info("");
  log.rule();
  heading("MULTI-GPU SUMMARY");
  heading("BENCHMARK RESULTS - ALL TESTS");
  for (const auto& [step, test] : tests)
    log_details(test, results.translation->settings.values.real("outlier_threshold_pct"), log);
  log.rule();
  heading("BENCHMARK SUMMARY");
  for (const auto& [step, test] : tests) log_table(results, test, log);
}

std::string summary_csv(const Results& results) {
  std::string text = "test,dtype,gpu,serial,performance,unit,power_avg_W,temp_max_C,status,notes\n";
  for (const auto& [step, test] : tests_in(results)) {
    for (const Result* result : test.results()) {
      const Wording& wording = result->wording;
      // In this form what is unknown is 0.
      text += fmt::format("{},{},{},{},{},{},{},{},{},{}\n", wording.benchmark, wording.dtype,
                          wording.gpu, csv_cell(serial_of(results.device_of(*result))),
                          result->figures.value_or(Summary{}).mean, wording.unit,
                          gauge_of(*result, "power_w", &Gauge::mean).value_or(0),
                          gauge_of(*result, "temperature_c", &Gauge::max).value_or(0),
                          result->passed() ? "PASS" : "FAIL", csv_cell(test.notes_on(*result)));
    }
  }
  return text;
}

}  // namespace hotsoak::compat::hammer
