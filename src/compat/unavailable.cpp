#include "compat/unavailable.hpp"

#include "base/errors.hpp"
#include "cli/terminal/ending.hpp"
#include "plan/planner.hpp"
#include "run/recorder/recorder.hpp"
#include "sensors/inventory.hpp"

namespace hotsoak::compat {

int run_or_record(const Request& request, bool is_dry_run, const std::function<int()>& run) {
  try {
    return run();
  } catch (const Unavailable& problem) {
    if (is_dry_run) throw;
    try {
      Observer nobody;
      SignalQueue interrupts(interrupt_signals());
      execute(plan_without_cases(request, problem.what()),
              take_inventory(SystemFiles(), Topology(), {}), interrupts, nobody);
    } catch (const InputError& error) {
      complain(error.what());
    }
    throw;
  }
}

}  // namespace hotsoak::compat
