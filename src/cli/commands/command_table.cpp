#include "cli/commands/command_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "cli/commands/bundle.hpp"
#include "cli/commands/health.hpp"
#include "cli/commands/history.hpp"
#include "cli/commands/repaired.hpp"
#include "cli/commands/report.hpp"
#include "compat/flags.hpp"
#include "compat/gpu_benchmark/command.hpp"
#include "compat/gpubench/tests.hpp"
#include "compat/torch_hammer/benchmarks.hpp"
#include "plan/settings.hpp"
#include "platform/installation.hpp"

namespace hotsoak {
namespace {

std::vector<Option> rows_of(std::span<const Option> table, std::vector<Option> more = {}) {
  more.insert(more.begin(), table.begin(), table.end());
  return more;
}

std::vector<OptionGroup> with_settings(std::vector<Option> own) {
  return {{"Options", std::move(own)},
          {"For the whole run", rows_of(run_settings())},
          {"For each case", rows_of(case_settings())}};
}

Option standards_option() {
  return text_flag("standards_of", "SUITE",
                   "Use the devices, expectations, waivers and limits in this suite's settings");
}

CommandRow check_command() {
  return {
      .name = "check",
      .summary = "Run a profile on every device and give a verdict (the default)",
      .groups = with_settings(
          {text_flag("profile", "NAME",
                     "prolog (ten seconds), quick (about a minute), standard (ten minutes), "
                     "burn-in (an hour), sdc (ten minutes of screening), network (all nodes "
                     "together), models or a suite file",
                     "quick"),
           text_flag("skip", "WORKLOADS", "Skip these workloads or groups, such as disk,models"),
           standards_option(),
           text_flag("retest", "PATH",
                     "Rerun what failed on this host in these results, and all the tests of a "
                     "replaced GPU")}),
      .runs_workloads = true,
      .examples = {{"check --expect-gpus 8 --expect-model H100", "Check a rented node"},
                   {"check --profile burn-in --duration 8h", "Burn in a node overnight"},
                   {"check --retest results", "After a repair"}}};
}

CommandRow run_command() {
  return {.name = "run",
          .summary = "Run chosen workloads, or a suite",
          .operands = Operands::workloads,
          .groups = with_settings({text_flag("config", "FILE", "A suite in YAML")}),
          .runs_workloads = true,
          .examples = {{"run gemm --dtype bf16,fp32 --json -", "Two data types, with JSON output"},
                       {"run pinned-copy --size 1MiB..64MiB", "Sweep sizes, doubling each time"},
                       {"run memtest --inject wrong", "Prove that a fault is caught"}}};
}

CommandRow health_command() {
  std::vector<Option> options;
  for (const char* name : {"state", "device", "expect_gpus", "expect_model", "expect_memory",
                           "expect", "waive", "temp_warn", "temp_critical", "policy", "strict",
                           "driver_timeout", "prometheus", "results_dir", "quiet", "brief"})
    options.push_back(*find_option(run_settings(), name));
  std::ranges::find(options, "driver_timeout", &Option::name)->defaults = {"5s"};
  options.insert(options.begin() + 1, {forget_option(), standards_option()});
  options.push_back(text_flag("json", "[FILE]", "Write JSON, to standard output or to a file"));
  return {.name = "health",
          .summary = "Check the node in a second, with no load, even while a job runs",
          .groups = {{"Options", std::move(options)}},
          .examples = {{"health --state /var/lib/hotsoak --brief", "For a monitoring system"}}};
}

CommandRow replay_command() {
  std::vector<Option> options;
  for (const char* name : {"duration", "iterations"})
    options.push_back(*find_option(case_settings(), name));
  for (const char* name :
       {"device", "cpu_list", "driver_timeout", "json", "results_dir", "quiet", "brief"})
    options.push_back(*find_option(run_settings(), name));
  return {.name = "replay",
          .summary = "Rerun the test in which an SM or a core gave a wrong answer",
          .operands = Operands::file,
          .groups = {{"Options", std::move(options)}},
          .examples = {
              {"replay case7.replay.yaml --duration 10m", "Repeat the failed test for longer"}}};
}

CommandRow report_command() {
  const Option compare =
      text_flag("compare", "PATH", "Show what has changed since these results; may be repeated");
  return {.name = "report",
          .summary = "Judge and compare stored results, of one node or a fleet",
          .operands = Operands::paths,
          .groups = {{"Options", rows_of(report_options(), {compare})}},
          .examples = {{"report hotsoak-results -o report.html", "Find a fleet's bad nodes"}}};
}

CommandRow other_tool(std::string_view name, std::string_view summary, std::vector<Option> flags) {
  return {.name = name,
          .summary = summary,
          .groups = {{"Options", std::move(flags)}},
          .is_other_tool = true};
}

std::vector<CommandRow> make_commands() {
  const Option timeout = *find_option(case_settings(), "timeout");
  const Option driver_timeout = *find_option(run_settings(), "driver_timeout");
  const Option json =
      text_flag("json", "[FILE]", "Write it as JSON, to standard output or to a file");
  return {
      check_command(),
      run_command(),
      health_command(),
      {.name = "doctor",
       .summary = "Say why a GPU or a library is unusable, and how to fix it",
       .groups = {{"Options", {timeout, driver_timeout, *find_option(run_settings(), "brief")}}}},
      {.name = "info",
       .summary = "Describe this machine",
       .groups = {{"Options", {json, timeout, driver_timeout}}}},
      {.name = "list",
       .summary = "Describe the workloads and their options",
       .operands = Operands::workloads,
       .groups = {{"Options",
                   {switch_flag("markdown", "Print the manual's reference page"),
                    switch_flag("man", "Print the man page")}}}},
      report_command(),
      replay_command(),
      {.name = "repaired",
       .summary = "Record a repair, so that a retest can close the host's faults",
       .operands = Operands::hosts,
       .groups = {{"Options", rows_of(repaired_options())}},
       .examples = {{"repaired node07 --note 'new fan' --results-dir results",
                     "Before the retest"}}},
      {.name = "history",
       .summary = "Show the history of a GPU or a host, or list the parts that are getting worse",
       .operands = Operands::paths,
       .groups = {{"Options", rows_of(history_options())}},
       .examples = {{"history results --device 1652000000000",
                     "One GPU, in every host it was in"}}},
      {.name = "bundle",
       .summary = "Gather the evidence for returning a GPU",
       .operands = Operands::paths,
       .groups = {{"Options", rows_of(bundle_options())}},
       .examples = {{"bundle results --device 1652000000000 -o return.tar.gz", "For the vendor"}}},
      {.name = "explain",
       .summary = "Say what a finding's code means, how sure it is and what to do",
       .operands = Operands::codes,
       .groups = {{"Options", {switch_flag("markdown", "Print the manual's page of all codes")}}},
       .examples = {{"explain ecc.uncorrected", "Look up a code"}}},
      {.name = "baseline",
       .summary = "Make a baseline from the results of good nodes",
       .operands = Operands::paths,
       .groups = {{"Options", rows_of(baseline_options())}},
       .examples = {{"baseline hotsoak-results -o baseline.yaml", "For check --baseline"}}},
      other_tool("torch-hammer", "Run with torch-hammer's flags and output formats",
                 compat::hammer::tool().all_flags()),
      other_tool("gpubench", "Run with gpubench's flags and output formats",
                 compat::gpubench::tool().all_flags()),
      other_tool("gpu-benchmark", "Run with gpu-benchmark's flags and output formats",
                 compat::training_tool().all_flags()),
      {.name = "completion",
       .summary = "Print a shell completion script",
       .operands = Operands::shell},
      {.name = "version", .summary = "Show the commit, the back ends and their libraries"},
      {.name = "help", .summary = "Describe a command", .operands = Operands::command}};
}

std::string_view form_of(Operands operands) {
  switch (operands) {
    case Operands::workloads: return " [WORKLOAD...]";
    case Operands::paths: return " PATH...";
    case Operands::file: return " FILE";
    case Operands::hosts: return " HOST...";
    case Operands::command: return " [COMMAND]";
    case Operands::shell: return " bash|zsh";
    case Operands::codes: return " [CODE...]";
    case Operands::none: break;
  }
  return "";
}

}  // namespace

std::vector<Option> CommandRow::options() const {
  std::vector<Option> all;
  for (const OptionGroup& group : groups)
    all.insert(all.end(), group.options.begin(), group.options.end());
  return all;
}

std::string CommandRow::synopsis() const {
  return fmt::format("{}{}{}", name, form_of(operands), groups.empty() ? "" : " [OPTION...]");
}

std::span<const CommandRow> commands() {
  static const std::vector<CommandRow> table = make_commands();
  return table;
}

const CommandRow* find_command(std::string_view name) {
  const auto found = std::ranges::find(commands(), name, &CommandRow::name);
  return found == commands().end() ? nullptr : &*found;
}

std::vector<std::string> profile_names() {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& file :
       std::filesystem::directory_iterator(installed_folder("share/hotsoak/profiles"), ignored))
    names.push_back(file.path().stem());
  std::ranges::sort(names);
  return names;
}

}  // namespace hotsoak
