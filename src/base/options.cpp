#include "base/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hotsoak {
namespace {

template <class Number>
Number in_range(const Option& option, std::string_view text, Number number) {
  const auto value = static_cast<double>(number);
  const std::string_view unit = option.kind == OptionKind::duration ? "s" : "";
  if (value < option.least) {
    throw InputError(fmt::format("{} is too small; give at least {}{}", text, option.least, unit));
  }
  if (value > option.most) {
    throw InputError(fmt::format("{} is too large; give at most {}{}", text, option.most, unit));
  }
  return number;
}

bool parse_flag(std::string_view text) {
  const std::string word = lower_case(trim(text));
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  throw InputError(fmt::format("'{}' is neither true nor false", text));
}

std::string parse_choice(const Option& option, std::string_view text) {
  const std::string word = canonical_key(text);
  for (const std::string_view choice : option.choices) {
    if (canonical_key(choice) == word) return std::string(choice);
  }
  throw InputError(fmt::format("'{}' is not offered; choose from: {}{}", text,
                               fmt::join(option.choices, ", "),
                               option.kind == OptionKind::count ? ", or a number" : ""));
}

Option with_default(Option option, std::string_view by_default) {
  if (!by_default.empty()) option.defaults = {by_default};
  return option;
}

}  // namespace

const Option* find_option(std::span<const Option> table, std::string_view key) {
  const auto found = std::ranges::find_if(table, [&](const Option& option) {
    return option.name == key || (!key.empty() && option.alias == key);
  });
  return found == table.end() ? nullptr : &*found;
}

std::vector<std::string> names_in(std::span<const Option> table) {
  std::vector<std::string> names;
  for (const Option& option : table) names.emplace_back(option.name);
  return names;
}

std::vector<std::string> flags_in(std::span<const Option> table) {
  std::vector<std::string> flags;
  for (const Option& option : table) {
    flags.push_back(flag_of(option.name));
    if (!option.alias.empty()) flags.push_back(flag_of(option.alias));
  }
  return flags;
}

Value parse_value(const Option& option, std::string_view text) {
  if (trim(text).empty()) throw InputError("the value is empty; give one or leave the option out");
  switch (option.kind) {
    case OptionKind::flag: return parse_flag(text);
    case OptionKind::count:
      if (!option.choices.empty() && std::isalpha(static_cast<unsigned char>(trim(text)[0])) != 0)
        return parse_choice(option, text);
      return in_range(option, text, parse_count(text));
    case OptionKind::real: return in_range(option, text, parse_real(text));
    case OptionKind::bytes:
      return in_range(option, text, static_cast<std::int64_t>(parse_bytes(text).count));
    case OptionKind::duration: return in_range(option, text, parse_duration(text).count());
    case OptionKind::choice: return parse_choice(option, text);
    case OptionKind::dtype: return parse_choice(option, name_of(parse_dtype(text)));
    case OptionKind::text: break;
  }
  return std::string(text);
}

std::string format_value(const Option& option, const Value& value) {
  if (option.kind != OptionKind::bytes) return to_text(value);
  return format_bytes({static_cast<std::uint64_t>(std::get<std::int64_t>(value))});
}

std::string_view default_of(const Option& option, std::size_t rung) {
  if (option.defaults.empty()) return {};
  return option.defaults[std::min(rung, option.defaults.size() - 1)];
}

std::string placeholder_of(const Option& option) {
  switch (option.kind) {
    case OptionKind::flag: return "";
    case OptionKind::count:
      return option.choices.empty() ? "N" : fmt::format("N|{}", fmt::join(option.choices, "|"));
    case OptionKind::real: return "X";
    case OptionKind::bytes: return "SIZE";
    case OptionKind::duration: return "TIME";
    default: break;
  }
  // A text option's choices only hint at its form.
  return fmt::format("{}", fmt::join(option.choices, "|"));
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

}  // namespace hotsoak
