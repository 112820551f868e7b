#include <fmt/format.h>

#include "base/output_errors.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/ending.hpp"
#include "cli/terminal/summary.hpp"
#include "compat/gpubench/gpu_log.hpp"
#include "compat/gpubench/report.hpp"
#include "compat/other_tools.hpp"
#include "compat/unavailable.hpp"
#include "run/recorder/recorder.hpp"
#include "sensors/inventory.hpp"

namespace hotsoak::compat {
namespace {

using namespace gpubench;

/// Shows progress as `run` does, and takes the readings that the report and the GPU log need.
class Watcher : public Console {
 public:
  Watcher(Report& report, GpuLogFormat format, OutputErrors& errors)
      : Console(report.schedule->plan), report_(&report), errors_(&errors) {
    const Node& node = report.schedule->node;
    if (node.settings.values.flag("log_gpu") && !node.gpus.empty())
      log_.emplace(node.settings.values.text("gpu_log_file"), std::move(format));
  }

  void reading_taken(const Reading& reading) override {
    report_->readings_before.try_emplace(reading.device, reading);
    const DeviceInfo& device = report_->schedule->plan.device(reading.device);
    if (log_ && device.is_gpu()) errors_->attempt([&] { log_->add(device, reading); });
  }

 private:
  Report* report_;
  OutputErrors* errors_;
  std::optional<GpuLog> log_;
};

std::optional<Conclusion> run_tests(std::span<const std::string> arguments,
                                    const GivenOptions& flags, OutputErrors& errors) {
  Schedule schedule = make_schedule(arguments, flags);
  const Fields& values = schedule.node.settings.values;
  const GpuLogFormat log_format(values.text("gpu_log_metrics"));
  for (const std::string& notice : schedule.notices) complain(notice);
  if (values.flag("dry_run")) {
    write_standard_output(plan_text(schedule.plan, Style::of(stdout)));
    return std::nullopt;
  }

  Inventory system = take_inventory(SystemFiles(), Topology(), schedule.plan.devices);
  system.facts.set("timestamp_utc", utc_text(utc_now()));
  Report report{.schedule = &schedule, .system = &system};
  SignalQueue interrupts(interrupt_signals());
  Watcher watcher(report, log_format, errors);
  Conclusion conclusion = execute(schedule.plan, system, interrupts, watcher);
  watcher.finish("");
  fill_in(schedule, conclusion.result.judgement);
  report.judgement = conclusion.result.judgement;
  report.journal = conclusion.result.journal;
  errors.attempt([&] { write_standard_output(report_text(report)); });
  return conclusion;
}

}  // namespace

int run_gpubench(std::span<const std::string> arguments) {
  const std::optional<GivenOptions> flags = read_flags(tool(), arguments);
  if (!flags) return exit_code::pass;
  return run_or_record(request_for(tool(), arguments, *flags, "gemm"), flags->contains("dry_run"),
                       [&](OutputErrors& errors) { return run_tests(arguments, *flags, errors); });
}

}  // namespace hotsoak::compat
