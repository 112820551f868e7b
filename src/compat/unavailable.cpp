#include "compat/unavailable.hpp"

#include "base/errors.hpp"
#include "cli/terminal/brief.hpp"
#include "cli/terminal/ending.hpp"
#include "plan/planner.hpp"
#include "plan/settings.hpp"
#include "platform/files.hpp"
#include "platform/silenced_output.hpp"
#include "run/recorder/recorder.hpp"
#include "sensors/inventory.hpp"

namespace hotsoak::compat {

int run_or_record(const Request& request, bool is_dry_run, const ToolRun& run) {
  const bool is_brief = !is_dry_run && settings_of(request).flag("brief");
  std::optional<SilencedOutput> silence;
  if (is_brief) silence.emplace();
  const auto say_briefly = [&](const RunResult& result) {
    silence.reset();
    if (is_brief) write_standard_output(brief_line(result));
  };
  try {
    OutputErrors errors;
    const std::optional<Conclusion> conclusion = run(errors);
    if (!conclusion) return exit_code::pass;
    errors.attempt([&] { say_briefly(conclusion->result); });
    return conclude(*conclusion, errors);
  } catch (const Unavailable& problem) {
    if (is_dry_run) throw;
    try {
      Observer nobody;
      SignalQueue interrupts(interrupt_signals());
      say_briefly(execute(plan_without_cases(request, problem.what()),
                          take_inventory(SystemFiles(), Topology(), {}), interrupts, nobody)
                      .result);
    } catch (const InputError& error) {
      complain(error.what());
    }
    throw;
  }
}

}  // namespace hotsoak::compat
