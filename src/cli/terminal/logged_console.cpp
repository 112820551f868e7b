#include "cli/terminal/logged_console.hpp"

#include <utility>

namespace hotsoak {
namespace {

constexpr std::string_view tag = "hotsoak";

}  // namespace

LoggedConsole::LoggedConsole(const Plan& plan, OutputErrors& errors)
    : Console(plan), plan_(&plan), syslog_(plan, errors) {}

void LoggedConsole::run_started(std::span<const Finding> findings) {
  Console::run_started(findings);
  syslog_.send_start(
      tag, static_cast<std::size_t>(std::ranges::count_if(plan_->devices, &DeviceInfo::is_gpu)));
}

void LoggedConsole::results_settled(std::span<const CaseResult> results) {
  if (!plan_->settings.flag("syslog")) return;
  for (const CaseResult& result : results) log_result(result);
}

void LoggedConsole::log_end(const Judgement& judgement) { syslog_.send_end(tag, judgement); }

void LoggedConsole::log_result(const CaseResult& record) {
  const DeviceInfo* device = plan_->find_device(record.device);
  const std::optional<int> number = device == nullptr ? std::nullopt : device->id().index;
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
