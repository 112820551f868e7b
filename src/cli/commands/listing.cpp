#include "cli/commands/listing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "cli/parser/option_help.hpp"

namespace hotsoak {
namespace {

std::string heading(std::string_view title, Style style) {
  return '\n' + in_tone(fmt::format("{}:", title), Tone::heading, style) + '\n';
}

std::string options_text(std::span<const Option> options, const std::string& indent) {
  std::string text;
  for (const Option& option : options) {
    const std::string alias = option.alias.empty() ? "" : "; also " + flag_of(option.alias);
    text += help_row(indent + usage_of(option), help_of(option) + alias, 26);
  }
  return text;
}

std::string examples_text(std::span<const Example> examples) {
  std::string text;
  for (const Example& example : examples)
    text += help_row(fmt::format("  hotsoak {} ", example.arguments), example.purpose, 53);
  return text;
}

}  // namespace

std::string program_help(Style style) {
  std::string text = fmt::format("usage: hotsoak [COMMAND] [OPTION...]\n\n{}.\n", program_summary) +
                     heading("Commands", style);
  std::string examples;
  for (const CommandRow& command : commands()) {
    text += help_row(fmt::format("  {}", command.name), command.summary, 17);
    examples += examples_text(command.examples);
  }
  return text + heading("Examples", style) + examples +
         "\n'hotsoak COMMAND --help' gives a command's options.\n" + wrap("", exit_codes_help);
}

std::string command_help(const CommandRow& command, Style style) {
  std::string text = fmt::format("usage: hotsoak {}\n\n{}.\n", command.synopsis(), command.summary);
  if (command.operands == Operands::paths)
    text += "A PATH is a journal, JSON, CSV, an output of torch-hammer, or a folder of them.\n";
  for (const OptionGroup& group : command.groups)
    text += heading(group.heading, style) + options_text(group.options, "  ");
  if (command.runs_workloads) {
    text += '\n' + wrap("", fmt::format("Workloads add options of their own, such as --dtype and "
                                        "--batch: see 'hotsoak list WORKLOAD'. {}",
                                        sweeps_help));
  }
  if (!command.examples.empty())
    text += heading("Examples", style) + examples_text(command.examples);
  return text + '\n' + wrap("", exit_codes_help);
}

std::string catalogue_text(Style style) {
  std::string text;
  std::string_view group;
  for (const Workload& workload : catalogue()) {
    if (workload.group != std::exchange(group, workload.group)) {
      text += in_tone(std::string(group), Tone::heading, style) + '\n';
    }
    text += help_row(fmt::format("  {}", workload.name), workload.summary, 22);
  }
  return text + "\n'hotsoak list WORKLOAD' gives a workload's options.\n";
}

std::string workload_text(const Workload& workload, Style style) {
  return in_tone(std::string(workload.name), Tone::heading, style) + '\n' +
         wrap("  ", workload.summary) + wrap("  Counts: ", workload.counts) +
         wrap("  Checks: ", workload.check) + options_text(workload.options, "    ") + '\n';
}

}  // namespace hotsoak
