#include "cli/commands/listing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"

namespace hotsoak {
namespace {

constexpr std::string_view exit_codes =
    "Exit codes: 0 pass, 1 fail, 2 bad input or output, 3 inconclusive, 128+N signal N.";

/// `text` beside `lead`, or under it where that is too long.
std::string row(const std::string& lead, std::string_view text, std::size_t column = 26) {
  if (lead.size() < column) return wrap(fmt::format("{:{}}", lead, column), text);
  return lead + '\n' + wrap(std::string(column, ' '), text);
}

std::string heading(std::string_view title, Style style) {
  return '\n' + in_tone(fmt::format("{}:", title), Tone::heading, style) + '\n';
}

std::string options_text(std::span<const Option> options, const std::string& indent) {
  std::string text;
  for (const Option& option : options) {
    const std::string alias = option.alias.empty() ? "" : "; also " + flag_of(option.alias);
    text += row(indent + usage_of(option), help_of(option) + alias);
  }
  return text;
}

std::string examples_text(std::span<const Example> examples) {
  std::string text;
  for (const Example& example : examples)
    text += row(fmt::format("  hotsoak {} ", example.arguments), example.purpose, 53);
  return text;
}

}  // namespace

std::string usage_of(const Option& option) {
  const std::string_view letter = short_flag_of(option);
  const std::string placeholder = placeholder_of(option);
  return fmt::format("{}{}{}{}{}", letter, letter.empty() ? "" : ", ", flag_of(option.name),
                     placeholder.empty() ? "" : " ", placeholder);
}

std::string defaults_of(const Option& option) {
  std::vector<std::string_view> defaults;
  for (std::size_t rung = 0;
       rung < (option.defaults.size() > 1 ? ladder_rungs : option.defaults.size()); ++rung) {
    defaults.push_back(default_of(option, rung));
  }
  return fmt::format("{}", fmt::join(defaults, " / "));
}

std::string help_of(const Option& option) {
  if (option.defaults.empty()) return std::string(option.help);
  return fmt::format("{} ({} {})", option.help,
                     option.defaults.size() > 1 ? "by size of device:" : "default",
                     defaults_of(option));
}

std::string program_help(Style style) {
  std::string text = fmt::format("usage: hotsoak [COMMAND] [OPTION...]\n\n{}.\n", program_summary) +
                     heading("Commands", style);
  std::string examples;
  for (const CommandRow& command : commands()) {
    text += row(fmt::format("  {}", command.name), command.summary, 17);
    examples += examples_text(command.examples);
  }
  return text + heading("Examples", style) + examples +
         "\n'hotsoak COMMAND --help' gives a command's options.\n" + wrap("", exit_codes);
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
  return text + '\n' + wrap("", exit_codes);
}

std::string catalogue_text(Style style) {
  std::string text;
  std::string_view group;
  for (const Workload& workload : catalogue()) {
    if (workload.group != std::exchange(group, workload.group)) {
      text += in_tone(std::string(group), Tone::heading, style) + '\n';
    }
    text += row(fmt::format("  {}", workload.name), workload.summary, 22);
  }
  return text + "\n'hotsoak list WORKLOAD' gives a workload's options.\n";
}

std::string workload_text(const Workload& workload, Style style) {
  return in_tone(std::string(workload.name), Tone::heading, style) + '\n' +
         wrap("  ", workload.summary) + wrap("  Counts: ", workload.counts) +
         wrap("  Checks: ", workload.check) + options_text(workload.options, "    ") + '\n';
}

}  // namespace hotsoak
