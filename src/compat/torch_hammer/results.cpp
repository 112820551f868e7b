#include "compat/torch_hammer/results.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "judge/rules/heat.hpp"
#include "judge/rules/speed.hpp"
#include "judge/rules/throttle.hpp"
#include "results/write/csv_cell.hpp"

namespace hotsoak::compat::hammer {
namespace {

/// In the counts that are printed, which the judge's own reason is not.
std::string why_slow(const Result& result, const Summary& figures) {
  const Reference* reference = result.record.strictest_reference();
  if (reference == nullptr) return result.record.reason;
  const double share = result.record.metric_in(reference->unit)->summary.mean / reference->expected;
  return fmt::format("too slow: {:.2f} {} is {:.3g}% of the {:.2f} of {}; the floor is {:.3g}%",
                     figures.mean, result.wording.unit, 100 * share, figures.mean / share,
                     reference->source, 100 * reference->floor / reference->expected);
}

class ResultLogger {
 public:
  ResultLogger(const Results& results, const Result& result, Log& log)
      : results_(&results),
        result_(&result),
        record_(&result.record),
        task_(&results.translation->task_of(record_->case_id)),
        log_(&log),
        device_(label_of(results.device_of(result))),
        subject_(fmt::format("[{} {}]", device_, result.wording.benchmark)) {}

  void run() {
    if (result_->figures) {
      performance(*result_->figures);
      efficiency(*result_->figures);
    }
    if (record_->details.has("settled")) settling();
    sensors();
    for (const std::string& warning : record_->warnings) warn(subject_ + ' ' + warning);
    if (record_->details.has("computed_in"))
      warn(fmt::format("{} computed in {}", subject_, record_->details.text("computed_in")));
    if (!record_->injected.empty()) warn(subject_ + " a fault was injected: " + record_->injected);
    if (!result_->passed()) failure();
  }

 private:
  void warn(const std::string& text) { log_->warning("[WARN] " + text, record_->device); }

  void performance(const Summary& figures) {
    if (results_->translation->is_verbose()) return;
    log_->rule(record_->device);
    log_->info(fmt::format("{} Performance: {:.2f} / {:.2f} / {:.2f} {} (min/mean/max){}", subject_,
                           figures.min, figures.mean, figures.max, result_->wording.unit,
                           was_throttled(*record_) ? " [THROTTLED]" : ""),
               record_->device);
    log_->rule(record_->device);
  }

  void efficiency(const Summary& figures) {
    if (!result_->efficiency) return;
    const Expectation& expected = results_->translation->expectations.at(record_->case_id);
    const std::string comparison = fmt::format(
        "{} {:.2f} {} is {:.3g}% of the {} of {:.2f}", subject_, figures.mean,
        result_->wording.unit, *result_->efficiency, expected.is_target ? "target" : "peak",
        expected.rate * result_->wording.per_rate);
    if (record_->has_code(baseline_stale.code))
      warn(fmt::format("Baseline is stale: {}; take a new one from this command's figures",
                       comparison));
    if (!result_->is_inefficient) return;
    const std::string_view workload = task_->benchmark->workload;
    const bool is_memory = workload == "memory" || workload == "heat" || workload == "schrodinger";
    const char* kind = is_memory ? "Low memory efficiency" : "Low efficiency";
    warn(fmt::format("{}: {} (limit {:g}%)", expected.is_target ? "Performance below target" : kind,
                     comparison, expected.least_percent));
  }

  void settling() {
    if (record_->details.flag("settled")) {
      log_->info(fmt::format("{} SETTLED after {:.1f}s", subject_,
                             record_->details.real("settled_after_seconds")),
                 record_->device);
    } else {
      log_->warning(fmt::format("{} NOT SETTLED after {:.1f}s", subject_, record_->seconds.count()),
                    record_->device);
    }
    std::vector<double> siblings;
    for (const auto& [id, other] : results_->cases) {
      const auto celsius = other.record.telemetry.gauge("temperature_c");
      if (celsius && id != record_->case_id && &results_->translation->task_of(id) == task_)
        siblings.push_back(celsius->mean);
    }
    const auto own = record_->telemetry.gauge("temperature_c");
    const double limit = task_->settings.values.real("melt_temp_sibling_warn_c");
    if (!own || siblings.empty() || limit == 0) return;
    if (const double excess = own->mean - median_of(siblings); excess > limit)
      warn(fmt::format("{} ran {:.1f} C hotter than its siblings", subject_, excess));
  }

  void sensors() {
    const Fields& limits = results_->translation->settings.values;
    const auto celsius = record_->telemetry.gauge("temperature_c");
    if (celsius && record_->has_code(heat_critical.code))
      log_->error(fmt::format("[CRIT] {} the temperature reached {:g} C", subject_, celsius->max),
                  record_->device);
    const auto power = record_->telemetry.gauge("power_w");
    const auto most = record_->telemetry.gauge("power_limit_w");
    if (power && most && most->max > 0 &&
        100 * power->max >= limits.real("power_warn_pct") * most->max)
      warn(fmt::format("{} the power reached {:.0f} W of a limit of {:.0f} W", subject_, power->max,
                       most->max));
  }

  void failure() {
    // By these words `report` tells what is unknown from what is at fault.
    std::string_view doubt = record_->outcome == Outcome::not_run ? "not run: " : "";
    if (record_->outcome == Outcome::unsupported) doubt = "not supported: ";
    log_->error(fmt::format("[{} {}] Failed: {}{}", device_, task_->benchmark->running_name, doubt,
                            record_->reason),
                record_->device);
    if (!record_->advice.empty()) log_->error("  Try: " + record_->advice, record_->device);
  }

  const Results* results_;
  const Result* result_;
  const CaseResult* record_;
  const Task* task_;
  Log* log_;
  std::string device_;
  std::string subject_;
};

}  // namespace

Result result_of(const Translation& translation, CaseResult record) {
  const Wording wording = translation.wording_of(record.case_id);
  Result result{.record = std::move(record), .wording = wording};
  CaseResult& own = result.record;
  const Metric* rate = finished_rate(own);
  if (rate == nullptr) return result;
  const Summary figures{.median = rate->summary.median * wording.per_rate,
                        .mean = rate->summary.mean * wording.per_rate,
                        .min = rate->summary.min * wording.per_rate,
                        .max = rate->summary.max * wording.per_rate};
  result.figures = figures;
  if (const auto found = translation.expectations.find(own.case_id);
      found != translation.expectations.end()) {
    const double percent = 100 * rate->summary.mean / found->second.rate;
    result.efficiency = percent;
    result.is_inefficient = percent < found->second.least_percent;
  }
  if (own.outcome == Outcome::slow && own.codes.front() == speed_slow.code)
    own.reason = why_slow(result, figures);
  return result;
}

void log_result(const Results& results, const Result& result, Log& log) {
  ResultLogger(results, result, log).run();
}

std::string compact_header(const Translation& translation) {
  std::vector<std::string_view> names;
  for (const auto& [name, cell] : result_columns({}, {}, {}, translation.is_verbose()))
    names.push_back(name);
  return fmt::format("{}\n", fmt::join(names, ","));
}

std::string compact_row(const Translation& translation, const Result& result) {
  if (!result.figures) return "";
  std::vector<std::string> cells;
  for (const auto& [name, cell] :
       result_columns(translation.plan, result.record, result.wording, translation.is_verbose()))
    cells.push_back(csv_cell(cell));
  return fmt::format("{}\n", fmt::join(cells, ","));
}

std::string compact_csv(const Results& results) {
  std::string text = compact_header(*results.translation);
  for (const auto& [id, result] : results.cases) text += compact_row(*results.translation, result);
  return text;
}

}  // namespace hotsoak::compat::hammer
