#include "compat/flags.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cli/commands/listing.hpp"
#include "cli/terminal/terminal.hpp"
#include "platform/files.hpp"

namespace hotsoak::compat {
namespace {

std::vector<std::string> keys_of(std::span<const Option> table) {
  std::vector<std::string> keys = names_in(table);
  for (const Option& option : table) {
    if (!option.alias.empty()) keys.emplace_back(option.alias);
  }
  return keys;
}

/// The name or alias that a word such as `--batched` stands for.
std::string key_for(const Tool& tool, std::span<const Option> all, const std::string& word) {
  if (word.starts_with("--") && word.size() > 2) {
    std::string key = canonical_key(word.substr(2));
    if (find_option(all, key) != nullptr) return key;
    std::vector<std::string> longer = keys_of(tool.flags);
    std::erase_if(longer, [&](const std::string& known) { return !known.starts_with(key); });
    if (longer.size() == 1) return longer.front();
    std::ranges::transform(longer, longer.begin(), flag_of);
    if (!longer.empty())
      throw InputError(fmt::format("{} could be any of {}", word, fmt::join(longer, ", ")));
  }
  std::vector<std::string> known = keys_of(all);
  std::ranges::transform(known, known.begin(), flag_of);
  const std::string hint = suggest(word, known);
  throw InputError(fmt::format(
      "{} does not take '{}'; {}", tool.name, word,
      hint.starts_with("did") ? hint : fmt::format("see 'hotsoak {} --help'", tool.name)));
}

std::string help_text(const Tool& tool) {
  std::string text =
      fmt::format("usage: hotsoak {} [FLAG...]\n\n{}", tool.name, wrap("", tool.summary));
  for (const auto& [heading, table] :
       {std::pair{"flags", &tool.flags}, std::pair{"hotsoak's additions", &tool.additions}}) {
    text += fmt::format("\n{}:\n", heading);
    for (const Option& option : *table) {
      constexpr std::size_t column = 38;
      std::string lead = fmt::format("  {} {}", flag_of(option.name), placeholder_of(option));
      if (!option.alias.empty()) lead += "or " + flag_of(option.alias);
      if (lead.size() >= column) text += std::exchange(lead, "") + '\n';
      text += wrap(fmt::format("{:{}}", lead, column), help_of(option));
    }
  }
  return text + '\n' +
         wrap("",
              "Exit codes: 0 pass, 1 fail, 2 bad input or output, 3 inconclusive, 128+N signal N.");
}

Option with_default(Option option, std::string_view by_default) {
  if (!by_default.empty()) option.defaults = {by_default};
  return option;
}

}  // namespace

std::vector<Option> Tool::all_flags() const {
  std::vector<Option> all = flags;
  all.insert(all.end(), additions.begin(), additions.end());
  return all;
}

std::optional<GivenOptions> read_flags(const Tool& tool, std::span<const std::string> arguments) {
  const std::vector<Option> all = tool.all_flags();
  GivenOptions given;
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    if (*word == "--help" || *word == "-h" || *word == "--version") {
      write_standard_output(*word == "--version" ? "hotsoak " HOTSOAK_VERSION "\n"
                                                 : help_text(tool));
      return std::nullopt;
    }
    const std::size_t equals = word->find('=');
    const std::string key = key_for(tool, all, word->substr(0, equals));
    const Option& option = *find_option(all, key);
    std::string value = "true";
    if (equals != std::string::npos) {
      value = word->substr(equals + 1);
    } else if (option.kind != OptionKind::flag) {
      ++word;
      if (word == arguments.end() || word->starts_with("--"))
        throw InputError(fmt::format("{} needs a value", flag_of(key)));
      value = *word;
    }
    given[std::string(option.name)] = given_under(option, key, value, flag_of(key));
  }
  return given;
}

Given given_under(const Option& option, std::string_view key, const std::string& text,
                  const std::string& origin) {
  const Value value = parse_given(option, text, origin);
  const bool negates = key == option.alias && key.starts_with("no_");
  return {.values = {negates ? to_text(!std::get<bool>(value)) : text}, .origin = origin};
}

Option switch_flag(std::string_view name, std::string_view help, std::string_view alias) {
  return with_default({.name = name, .kind = OptionKind::flag, .help = help, .alias = alias},
                      alias.starts_with("no_") ? "true" : "");
}

Option text_flag(std::string_view name, std::string_view form, std::string_view help,
                 std::string_view by_default) {
  return with_default({.name = name, .kind = OptionKind::text, .help = help, .choices = {form}},
                      by_default);
}

Option count_flag(std::string_view name, std::string_view help, std::string_view by_default,
                  double least, double most) {
  return with_default({.name = name, .help = help, .least = least, .most = most}, by_default);
}

Option real_flag(std::string_view name, std::string_view help, std::string_view by_default,
                 double least, double most) {
  return with_default(
      {.name = name, .kind = OptionKind::real, .help = help, .least = least, .most = most},
      by_default);
}

Option seconds_flag(std::string_view name, std::string_view help, std::string_view by_default,
                    double least) {
  constexpr double year = 365 * 86400;
  return with_default(
      {.name = name, .kind = OptionKind::duration, .help = help, .least = least, .most = year},
      by_default);
}

Option choice_flag(std::string_view name, std::string_view help, std::string_view by_default,
                   std::vector<std::string_view> choices) {
  return with_default(
      {.name = name, .kind = OptionKind::choice, .help = help, .choices = std::move(choices)},
      by_default);
}

}  // namespace hotsoak::compat
