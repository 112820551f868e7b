#include "cli/commands/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cli/terminal/ending.hpp"
#include "cli/terminal/logged_console.hpp"
#include "cli/terminal/summary.hpp"
#include "judge/judge.hpp"
#include "plan/planner.hpp"
#include "plan/settings.hpp"
#include "platform/environment.hpp"
#include "results/write/result_file.hpp"
#include "run/recorder/live_outputs.hpp"
#include "run/recorder/placeholder.hpp"
#include "run/recorder/recorder.hpp"
#include "run/supervisor/other_rank.hpp"
#include "sensors/inventory.hpp"

namespace hotsoak {
namespace {

void require_separate_outputs(const Fields& settings) {
  std::map<std::filesystem::path, std::string_view> taken;
  for (const std::string_view key : {"json", "csv", "prometheus", "junit", "log_file"}) {
    const std::string place = settings.text_or_empty(key);
    if (place.empty() || place == "/dev/null") continue;
    std::error_code ignored;
    const auto path = is_standard_output(place) ? "-"
                                                : std::filesystem::weakly_canonical(
                                                      std::filesystem::absolute(place), ignored);
    if (const auto [earlier, is_new] =
            taken.emplace(path.empty() ? std::filesystem::path(place) : path, key);
        !is_new) {
      throw InputError(fmt::format("{} and {} both name {}; give each its own file",
                                   flag_of(earlier->second), flag_of(key), place));
    }
  }
}

bool standard_output_is_taken(const Fields& settings) {
  return std::ranges::any_of(result_file_settings, [&](const char* key) {
    return is_standard_output(settings.text_or_empty(key));
  });
}

/// Text for people goes to standard error when standard output carries JSON or CSV.
void show(const Fields& settings, const auto& text_in_style) {
  if (standard_output_is_taken(settings)) {
    // Open MPI's launcher moves a half-forwarded line of one stream to the other if that speaks
    // next.
    if (environment_variable("OMPI_COMM_WORLD_SIZE")) std::this_thread::sleep_for(Seconds(0.3));
    write_standard_error(text_in_style(Style::of(stderr)));
  } else {
    write_standard_output(text_in_style(Style::of(stdout)));
  }
}

/// Touches no file, so an earlier run's results stay.
int show_plan(const Plan& plan, const Inventory& system) {
  const std::vector<Finding> findings = findings_before_load(plan, system);
  if (is_standard_output(plan.settings.text_or_empty("json")))
    write_standard_output(plan_json_text(plan, findings));
  show(plan.settings, [&](Style style) { return plan_text(plan, style, findings); });
  return exit_code::pass;
}

/// `check --duration 10m` reads as if it took ten minutes.
void warn_of_long_check(const Request& request, const Plan& plan) {
  if (request.command != Command::check || !request.flags.contains("duration") ||
      request.flags.contains("iterations") || plan.settings.has("total_time") ||
      plan.settings.has("time_limit"))
    return;
  std::map<std::size_t, Seconds> steps;
  for (const Case& planned : plan.cases) steps[planned.step] = planned.stop.max_time;
  Seconds total{};
  for (const auto& [step, length] : steps) total += length;
  if (steps.size() > 1 && total > Seconds(300)) {
    complain(fmt::format(
        "--duration is for each case, so this takes about {}; --total-time is for the whole run",
        format_duration(total)));
  }
}

int run_plan(const Plan& plan, const Inventory& system, SignalQueue& interrupts) {
  OutputErrors errors;
  LoggedConsole console(plan, errors);
  const Conclusion conclusion = execute(plan, system, interrupts, console);
  if (const auto error = console.finish(summary_text(conclusion.result, {})); !error.empty())
    errors.add(error);
  console.log_end(conclusion.result.judgement);
  errors.attempt([&] {
    show(plan.settings, [&](Style style) { return summary_text(conclusion.result, style); });
  });
  return conclude(conclusion, errors);
}

/// A node whose GPUs have gone must not go on showing an earlier run's pass.
int record_unavailable(const Request& request, const Unavailable& problem) {
  complain(problem.what());
  SignalQueue interrupts(interrupt_signals());
  Plan plan = plan_without_cases(request, problem.what());
  if (const auto* diagnosed = dynamic_cast<const NoUsableGpu*>(&problem))
    plan.notices = diagnosed->notices();
  return run_plan(plan, take_inventory(SystemFiles(), Topology(), {}), interrupts);
}

}  // namespace

int run_request(const Request& request, std::span<const std::string> left_out) {
  const Fields settings = settings_of(request);
  require_separate_outputs(settings);
  require_syslog_for_dmesg(settings);
  Plan plan;
  // It holds the GPU driver open, so it must outlive the run.
  Selection selection;
  try {
    std::optional<Placeholder> placeholder;
    if (!settings.flag("dry_run")) placeholder.emplace(plan_without_cases(request));
    selection = select_devices(request);
    plan = make_plan(request, selection);
  } catch (const Unavailable& problem) {
    if (settings.flag("dry_run")) throw;
    return record_unavailable(request, problem);
  }
  plan.left_out.insert(plan.left_out.end(), left_out.begin(), left_out.end());
  const Inventory system = take_inventory(SystemFiles(), Topology(), plan.devices);
  warn_of_long_check(request, plan);
  if (plan.settings.flag("dry_run")) return show_plan(plan, system);

  SignalQueue interrupts(interrupt_signals());
  const int own_code = plan.cases.empty() ? exit_code::pass : run_plan(plan, system, interrupts);
  if (!plan.serves_rank_zero || own_code > exit_code::signal_base) return own_code;
  const auto signal = serve_rank_zero(
      plan, case_template(request, request.suite.entries.front()).timeout, interrupts);
  return signal ? exit_code::signal_base + *signal : own_code;
}

}  // namespace hotsoak
