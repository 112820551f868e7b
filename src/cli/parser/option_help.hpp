#pragma once

#include <string>
#include <string_view>

#include "base/options.hpp"

/// How an option is typed and described, for the parser, the help and the manual.
namespace hotsoak {

/// The option's one-letter flag, such as `-o`. Empty for most options.
std::string_view short_flag_of(const Option& option);

/// Whether the flag may be given with no value, which then means standard output.
bool may_omit_value(const Option& option);

/// The option's flags with a placeholder for its value: `-o, --output FILE`.
std::string usage_of(const Option& option);

/// The option's default, or its default for each size of device.
std::string defaults_of(const Option& option);

/// The option's help, followed by its default.
std::string help_of(const Option& option);

/// One entry of a help page. `text` starts at `column`, on the next line if `lead` reaches that
/// far.
std::string help_row(const std::string& lead, std::string_view text, std::size_t column);

inline constexpr std::string_view exit_codes_help =
    "Exit codes: 0 pass, 1 fail, 2 bad input or output, 3 inconclusive, 128+N signal N.";

}  // namespace hotsoak
