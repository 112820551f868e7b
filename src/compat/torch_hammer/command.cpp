#include <fmt/format.h>

#include "cli/terminal/ending.hpp"
#include "compat/other_tools.hpp"
#include "compat/torch_hammer/reporter.hpp"
#include "compat/unavailable.hpp"
#include "judge/rules/cases.hpp"
#include "judge/rules/run.hpp"
#include "sensors/cpu/host.hpp"
#include "sensors/inventory.hpp"

namespace hotsoak::compat {
namespace {

using namespace hammer;

void show_banner(const Fields& values) {
  const std::string rule(80, '=');
  const std::string banner =
      fmt::format("{0}\n{1:^80}\n{0}\n", rule, "TORCH HAMMER, by hotsoak " HOTSOAK_VERSION);
  (values.flag("compact") ? write_standard_error : write_standard_output)(banner);
}

/// Workers place themselves, so only the process that reads the sensors inherits this.
void pin_parent(const ToolSettings& settings) {
  if (settings.values.real("parent_cpu") < 0) return;
  const CpuList cpu{static_cast<int>(settings.values.count("parent_cpu"))};
  try {
    require_permitted(Topology(), cpu);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", settings.origin_of("parent_cpu"), error.what()));
  }
  bind_thread(cpu);
}

/// Where torch-hammer's scripts expect other severities than those of `run`. `--policy` outranks
/// these.
void adopt_policy(Policy& policy) {
  // Its melt is a test of settling, and one baseline file serves nodes of models that it lacks.
  for (const auto& [rule, severity] :
       {std::pair{&case_unsettled, Severity::fault}, {&baseline_unmatched, Severity::warning}}) {
    std::optional<Severity>& chosen = policy.rules[std::string(rule->code)].severity;
    chosen = chosen.value_or(severity);
  }
}

std::optional<Conclusion> run(Translation translation, OutputErrors& errors) {
  adopt_policy(translation.plan.policy);
  const Inventory system = take_inventory(SystemFiles(), Topology(), translation.plan.devices);
  pin_parent(translation.settings);
  if (translation.settings.values.flag("dry_run")) {
    Log log(translation, errors);
    log_opening(translation, log);
    log_dry_run(translation, log);
    if (!errors.all().empty()) throw InputError(errors.all().front());
    return std::nullopt;
  }
  SignalQueue interrupts(interrupt_signals());
  Reporter reporter(translation, system, errors);
  Conclusion conclusion = execute(translation.plan, system, interrupts, reporter);
  reporter.finish(conclusion);
  return conclusion;
}

}  // namespace

int run_torch_hammer(std::span<const std::string> arguments) {
  const std::optional<GivenOptions> flags = read_flags(tool(), arguments);
  if (!flags) return exit_code::pass;
  const std::vector<Option> table = tool().all_flags();
  const Fields typed = resolve_flags(table, {&*flags}).values;
  const Config config = typed.has("config") ? read_config(typed.text("config"), table) : Config{};
  if (typed.flag("list_profiles")) {
    if (!typed.has("config"))
      throw InputError("--list-profiles describes a file; add --config FILE");
    write_standard_output(profile_text(typed.text("config"), config));
    return exit_code::pass;
  }
  if (const Fields values = resolve_flags(table, {&*flags, &config.flags}).values;
      values.flag("banner")) {
    show_banner(values);
    if (flags->size() == 1 && flags->contains("banner")) return exit_code::pass;
  }
  return run_or_record(
      request_for(tool(), arguments, *flags, "gemm"),
      resolve_flags(table, {&*flags, &config.flags}).values.flag("dry_run"),
      [&](OutputErrors& errors) { return run(translate(arguments, *flags, config), errors); });
}

}  // namespace hotsoak::compat
