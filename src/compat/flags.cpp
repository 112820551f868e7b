#include "compat/flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "cli/parser/option_help.hpp"
#include "cli/parser/parser.hpp"
#include "cli/terminal/terminal.hpp"
#include "platform/files.hpp"

namespace hotsoak::compat {
namespace {

InputError not_taken(const Tool& tool, const std::string& word) {
  const std::string hint = suggest_close(word, flags_in(tool.all_flags()))
                               .value_or(fmt::format("see 'hotsoak {} --help'", tool.name));
  return InputError{fmt::format("{} does not take '{}'; {}", tool.name, word, hint)};
}

std::string help_text(const Tool& tool) {
  std::string text =
      fmt::format("usage: hotsoak {} [FLAG...]\n\n{}", tool.name, wrap("", tool.summary));
  for (const auto& [heading, table] :
       {std::pair{"flags", &tool.flags}, std::pair{"hotsoak's additions", &tool.additions}}) {
    text += fmt::format("\n{}:\n", heading);
    for (const Option& option : *table) {
      std::string lead = fmt::format("  {} {}", flag_of(option.name), placeholder_of(option));
      if (!option.alias.empty()) lead += "or " + flag_of(option.alias);
      text += help_row(lead, help_of(option), 38);
    }
  }
  return text + '\n' + wrap("", exit_codes_help);
}

}  // namespace

std::vector<Option> Tool::all_flags() const {
  std::vector<Option> all = flags;
  all.insert(all.end(), additions.begin(), additions.end());
  return all;
}

std::optional<GivenOptions> read_flags(const Tool& tool, std::span<const std::string> arguments) {
  std::vector<Option> options = tool.all_flags();
  options.push_back(switch_flag("version", ""));
  const ParsedArguments parsed = parse_command_line(
      {.command = tool.name, .options = options, .abbreviable = tool.flags}, arguments);
  if (parsed.wants_help || std::ranges::count(parsed.flags, "version", &GivenFlag::key) > 0) {
    write_standard_output(parsed.wants_help ? help_text(tool) : "hotsoak " HOTSOAK_VERSION "\n");
    return std::nullopt;
  }
  if (parsed.unknown) throw not_taken(tool, *parsed.unknown);
  GivenOptions given;
  for (const auto& [option, key, value] : parsed.flags)
    given[std::string(option->name)] = given_under(*option, key, value, flag_of(key));
  return given;
}

Given given_under(const Option& option, std::string_view key, const std::string& text,
                  const std::string& origin) {
  const Value value = parse_given(option, text, origin);
  const bool negates = key == option.alias && key.starts_with("no_");
  return {.values = {negates ? to_text(!std::get<bool>(value)) : text}, .origin = origin};
}

}  // namespace hotsoak::compat
