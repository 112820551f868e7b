#include "cli/commands/arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cli/commands/bundle.hpp"
#include "cli/commands/doctor.hpp"
#include "cli/commands/explain.hpp"
#include "cli/commands/hints.hpp"
#include "cli/commands/history.hpp"
#include "cli/commands/info.hpp"
#include "cli/commands/invocation.hpp"
#include "cli/commands/listing.hpp"
#include "cli/commands/manual/completion.hpp"
#include "cli/commands/manual/man_page.hpp"
#include "cli/commands/manual/reference_page.hpp"
#include "cli/commands/repaired.hpp"
#include "cli/commands/report.hpp"
#include "cli/commands/run.hpp"
#include "cli/commands/version.hpp"
#include "cli/terminal/ending.hpp"
#include "compat/other_tools.hpp"
#include "compat/torch_hammer/config.hpp"
#include "plan/files/suite.hpp"
#include "plan/settings.hpp"
#include "platform/files.hpp"

namespace hotsoak {
namespace {

int print(const std::string& text) {
  write_standard_output(text);
  return exit_code::pass;
}

const CommandRow& command_named(const std::string& word) {
  if (const CommandRow* command = find_command(word)) return *command;
  throw InputError(fmt::format("unknown command '{}'; {}", word, hint_for_command(word)));
}

/// Puts a command's name first where the user gave none.
void name_the_command(std::vector<std::string>& arguments) {
  const std::string first = arguments.empty() ? "-" : arguments.front();
  if (first == "--help" || first == "-h") {
    arguments = {"help"};
  } else if (first == "--version" || first == "-V") {
    arguments = {"version"};
  } else if (first.starts_with('-')) {
    arguments.insert(arguments.begin(), "check");
  }
}

std::string workloads_text(std::span<const std::string> names) {
  std::string text;
  for (const Workload* workload : workloads_named(names))
    text += workload_text(*workload, Style::of(stdout));
  return text;
}

int show_help(const CommandRow& command, std::span<const std::string> operands) {
  if (command.is_other_tool) {
    const std::vector<std::string> asking{std::string(command.name), "--help"};
    return run_as_other_tool("hotsoak", asking).value_or(exit_code::bad_input);
  }
  const bool names_workloads = command.operands == Operands::workloads && !operands.empty();
  return print(command_help(command, Style::of(stdout)) +
               (names_workloads ? '\n' + workloads_text(operands) : ""));
}

/// `help`, `help run`, `help run gemm` or `help gemm`.
int show_help(std::span<const std::string> words) {
  if (words.empty()) return print(program_help(Style::of(stdout)));
  if (std::ranges::count(catalogue(), words.front(), &Workload::name) > 0)
    return print(workloads_text(words));
  return show_help(command_named(words.front()), words.subspan(1));
}

/// Takes out the options that are the command's own, and leaves those for the run.
Fields take_own_options(const CommandRow& command, GivenOptions& flags) {
  const std::vector<Option>& table = command.groups.front().options;
  Fields own = resolve_settings(table, std::array<const GivenOptions*, 1>{&flags});
  for (const Option& option : table) flags.erase(std::string(option.name));
  return own;
}

int list(const Fields& options, std::span<const std::string> names) {
  if (options.flag("markdown")) return print(reference_page());
  if (options.flag("man")) return print(man_page());
  return print(names.empty() ? catalogue_text(Style::of(stdout)) : workloads_text(names));
}

/// Reads a suite with `read`. A file that was written for torch-hammer is sent to that command.
Suite suite_from(const std::string& file, const std::function<Suite(const std::string&)>& read) {
  try {
    return read(file);
  } catch (const InputError&) {
    if (!compat::hammer::is_config(file)) throw;
    throw InputError(
        fmt::format("{0} is a torch-hammer config, not a suite; run it with 'hotsoak torch-hammer "
                    "--config {0}'",
                    file));
  }
}

Suite chosen_suite(const Fields& options, std::span<const std::string> names) {
  if (names.empty() != options.has("config"))
    throw InputError("run needs either workloads (see 'hotsoak list') or --config FILE");
  if (names.empty()) return suite_from(options.text("config"), read_suite);
  Suite suite;
  for (const Workload* workload : workloads_named(names))
    suite.entries.push_back({.workload = workload});
  return suite;
}

/// Drops the workloads of `--skip`, and returns what the results must say of that.
std::vector<std::string> skip(const Fields& options, Suite& suite) {
  if (!options.has("skip")) return {};
  for (const std::string& note : ambiguities_in(options.text("skip"))) complain("--skip: " + note);
  std::vector<std::string> left_out;
  for (const Workload* workload : workloads_named(std::array{options.text("skip")})) {
    const auto is_of_it = [&](const Entry& entry) { return entry.workload == workload; };
    if (std::erase_if(suite.entries, is_of_it) > 0)
      left_out.push_back(fmt::format("{}: --skip names it", workload->name));
  }
  if (suite.entries.empty()) throw InputError("--skip leaves nothing of the profile to run");
  return left_out;
}

/// So that the checks of a node at every depth can share one file of settings.
void take_standards(const std::string& profile, Suite& suite) {
  if (profile.empty()) return;
  const GivenOptions given = read_profile(profile).settings;
  for (const auto& [key, value] : given) {
    if (key == "device" || std::ranges::count(standard_settings, key) > 0)
      suite.settings[key] = value;
  }
}

int run_health(const CommandRow& command, GivenOptions flags, const std::string& command_line) {
  const Fields options =
      resolve_settings(command.options(), std::array<const GivenOptions*, 1>{&flags});
  flags.try_emplace("driver_timeout", Given{{options.text_or_empty("driver_timeout")}, "default"});
  Request request{
      .command = Command::health, .command_line = command_line, .flags = std::move(flags)};
  take_standards(options.text_or_empty("standards_of"), request.suite);
  return run_request(request, {}, "");
}

int run_replay(Invocation given, const std::string& command_line) {
  if (given.operands.size() != 1)
    throw InputError(
        "replay takes one FILE: the .replay.yaml that a failed screen left beside its journal");
  return run_request({.command = Command::replay,
                      .command_line = command_line,
                      .suite = read_suite(given.operands.front()),
                      .flags = std::move(given.flags)},
                     {}, "");
}

int run(const CommandRow& command, Invocation given, const std::string& command_line) {
  const std::string_view name = command.name;
  if (name == "help") return show_help(given.operands);
  if (name == "version") return print(version_text());
  if (name == "completion") return print(completion_script(given.operands));
  if (name == "doctor") return run_doctor(given.flags);
  if (name == "report") return run_report(given.operands, given.old_paths, given.flags);
  if (name == "baseline") return make_baseline(given.operands, given.flags);
  if (name == "history") return show_history(given.operands, given.flags);
  if (name == "bundle") return make_bundle(given.operands, given.flags);
  if (name == "repaired") return record_repair(given.operands, given.flags);
  if (name == "health") return run_health(command, std::move(given.flags), command_line);
  if (name == "replay") return run_replay(std::move(given), command_line);
  if (name == "info") return show_info(given.flags);

  const Fields options = take_own_options(command, given.flags);
  if (name == "explain")
    return print(options.flag("markdown") ? codes_page()
                                          : explanation_of(given.operands, Style::of(stdout)));
  if (name == "list") return list(options, given.operands);
  Request request{.command = name == "run" ? Command::run : Command::check,
                  .command_line = command_line,
                  .suite = name == "run" ? chosen_suite(options, given.operands)
                                         : suite_from(options.text("profile"), read_profile),
                  .flags = std::move(given.flags)};
  take_standards(options.text_or_empty("standards_of"), request.suite);
  const std::vector<std::string> left_out = skip(options, request.suite);
  return run_request(request, left_out, options.text_or_empty("retest"));
}

}  // namespace

int run_command_line(std::vector<std::string> arguments) {
  const std::string command_line =
      fmt::format("hotsoak{}{}", arguments.empty() ? "" : " ", fmt::join(arguments, " "));
  name_the_command(arguments);
  const CommandRow& command = command_named(arguments.front());
  Invocation given = parse_arguments(command, std::span(arguments).subspan(1));
  if (given.wants_help) return show_help(command, given.operands);
  return run(command, std::move(given), command_line);
}

}  // namespace hotsoak
