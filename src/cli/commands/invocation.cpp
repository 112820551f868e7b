#include "cli/commands/invocation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cli/commands/hints.hpp"
#include "cli/parser/parser.hpp"
#include "cli/parser/sweep_text.hpp"
#include "cli/terminal/ending.hpp"

namespace hotsoak {
namespace {

/// The command's own options, then those of every workload if it runs workloads.
std::vector<Option> accepted_options(const CommandRow& command) {
  std::vector<Option> options = command.options();
  if (!command.runs_workloads) return options;
  for (const Workload& workload : catalogue())
    options.insert(options.end(), workload.options.begin(), workload.options.end());
  return options;
}

/// The last of the values that a flag was given. Warns if the user probably meant all of them.
Given last_of(const Option& option, const std::vector<std::string>& values, bool sweeps) {
  const std::string flag = flag_of(option.name);
  const bool is_a_list = (sweeps && option.kind != OptionKind::flag) || option.name == "device" ||
                         option.name == "waive" || option.name == "skip";
  if (is_a_list && values.front() != values.back()) {
    complain(fmt::format("only the last {} counts; for all of them, give {} {}", flag, flag,
                         fmt::join(values, ",")));
  }
  return {.values = sweeps ? sweep_of(option, values.back()) : std::vector{values.back()},
          .origin = flag};
}

}  // namespace

Invocation parse_arguments(const CommandRow& command, std::span<const std::string> arguments) {
  const std::vector<Option> options = accepted_options(command);
  const ParsedArguments parsed =
      parse_command_line({.command = command.name,
                          .options = options,
                          .takes_operands = command.operands != Operands::none},
                         arguments);
  if (parsed.unknown) {
    throw InputError(fmt::format("{} does not take '{}'; {}", command.name, *parsed.unknown,
                                 hint_for_argument(command, *parsed.unknown, parsed.operands)));
  }
  std::map<const Option*, std::vector<std::string>> values_by_option;
  for (const GivenFlag& flag : parsed.flags) values_by_option[flag.option].push_back(flag.value);

  Invocation invocation{
      .operands = parsed.operands, .flags = {}, .old_paths = {}, .wants_help = parsed.wants_help};
  const std::vector<Option> own = command.options();
  for (const auto& [option, values] : values_by_option) {
    const bool sweeps =
        option->kind != OptionKind::text && find_option(own, option->name) == nullptr;
    if (option->name == "compare") {
      invocation.old_paths = values;
    } else {
      invocation.flags[std::string(option->name)] = last_of(*option, values, sweeps);
    }
  }
  return invocation;
}

}  // namespace hotsoak
