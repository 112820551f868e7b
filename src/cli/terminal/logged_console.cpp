#include "cli/terminal/logged_console.hpp"

#include <utility>

namespace hotsoak {
namespace {

constexpr std::string_view tag = "hotsoak";

}  // namespace

LoggedConsole::LoggedConsole(const Plan& plan, OutputErrors& errors)
    : Console(plan), plan_(&plan), syslog_(plan, errors), results_(plan) {}

void LoggedConsole::case_started(const Case& planned) {
  log_start();
  Console::case_started(planned);
}

void LoggedConsole::case_ended(const Record& record) {
  Console::case_ended(record);
  if (!plan_->settings.flag("syslog")) return;
  log_start();
  for (const Record& result : results_.add(record)) log_result(result);
}

void LoggedConsole::log_end(const Judgement& judgement) {
  if (!plan_->settings.flag("syslog")) return;
  log_start();
  for (const Record& result : results_.rest(judgement)) log_result(result);
  std::vector<Outcome> outcomes;
  for (const Record& result : judgement.results) outcomes.push_back(result.outcome);
  syslog_.send_end(tag, outcomes);
}

/// Not before the other outputs have been opened, so that a refused run leaves no start.
void LoggedConsole::log_start() {
  if (std::exchange(started_, true)) return;
  syslog_.send_start(
      tag, static_cast<std::size_t>(std::ranges::count_if(plan_->devices, &DeviceInfo::is_gpu)));
}

void LoggedConsole::log_result(const Record& record) {
  const DeviceInfo* device = plan_->find_device(record.device);
  const std::optional<int> number = device == nullptr ? std::nullopt : gpu_number(*device);
  const Metric* rate = finished_rate(record);
  Columns columns = result_columns(*plan_, record,
                                   {.gpu = number ? std::to_string(*number) : "",
                                    .model = record.model,
                                    .benchmark = record.workload,
                                    .dtype = record.params.text_or_empty("dtype"),
                                    .unit = rate == nullptr ? "" : rate->unit},
                                   plan_->settings.flag("verbose"));
  if (const Reference* reference = rate == nullptr ? nullptr : record.strictest_reference()) {
    const double share = record.metric_in(reference->unit)->summary.mean / reference->expected;
    columns.emplace_back("efficiency_pct", with_decimals(100 * share, 1));
  }
  columns.emplace_back("device", record.device);
  columns.emplace_back("case", record.label);
  syslog_.send_result(tag, record, std::move(columns));
}

}  // namespace hotsoak
