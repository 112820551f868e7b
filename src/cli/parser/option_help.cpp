#include "cli/parser/option_help.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "cli/terminal/terminal.hpp"

namespace hotsoak {

std::string_view short_flag_of(const Option& option) {
  if (option.name == "output") return "-o";
  return option.name == "benchmark" ? "-b" : "";
}

bool may_omit_value(const Option& option) { return placeholder_of(option) == "[FILE]"; }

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

std::string help_row(const std::string& lead, std::string_view text, std::size_t column) {
  if (lead.size() < column) return wrap(fmt::format("{:{}}", lead, column), text);
  return lead + '\n' + wrap(std::string(column, ' '), text);
}

}  // namespace hotsoak
