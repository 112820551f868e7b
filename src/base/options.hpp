#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/fields.hpp"

namespace hotsoak {

enum class OptionKind : std::uint8_t { flag, count, real, bytes, duration, choice, dtype, text };

/// Devices fall into this many size classes, called rungs. Each can have its own default sizes.
inline constexpr std::size_t ladder_rungs = 5;

/// One row of an option table, which drives flags, suite keys, validation, help and the manual.
struct Option {
  std::string_view name;
  OptionKind kind = OptionKind::count;
  std::string_view help{};
  /// No default, one default, or one for each rung. A comma list is a sweep.
  std::vector<std::string_view> defaults{};
  double least = 1;
  /// Vendor libraries take dimensions as 32-bit integers.
  double most = 2147483647;
  /// The allowed words. A count takes them besides numbers, and its workload resolves them.
  std::vector<std::string_view> choices{};
  std::string_view alias{};
};

/// The `most` of a count that is limited only by memory.
inline constexpr double unbounded = 0x1p52;

/// The row whose name or alias is `key`, or null.
const Option* find_option(std::span<const Option> table, std::string_view key);
std::vector<std::string> names_in(std::span<const Option> table);
/// Every name and alias in the table, as it is typed on the command line.
std::vector<std::string> flags_in(std::span<const Option> table);

/// Throws InputError if the text is not of the option's kind or is out of its range.
Value parse_value(const Option& option, std::string_view text);

/// A value as a person would type it for this option.
std::string format_value(const Option& option, const Value& value);

/// The default for a device on that rung. Empty if there is none.
std::string_view default_of(const Option& option, std::size_t rung);

/// `N`, `SIZE`, `a|b`: what follows the flag in help.
std::string placeholder_of(const Option& option);

// These build rows for an option table. An empty `by_default` means that there is no default.

/// An alias that starts with `no_` makes the switch default to true.
Option switch_flag(std::string_view name, std::string_view help, std::string_view alias = {});
Option text_flag(std::string_view name, std::string_view form, std::string_view help,
                 std::string_view by_default = {});
Option count_flag(std::string_view name, std::string_view help, std::string_view by_default,
                  double least = 1, double most = 2147483647);
Option real_flag(std::string_view name, std::string_view help, std::string_view by_default,
                 double least = 0, double most = 1e9);
Option seconds_flag(std::string_view name, std::string_view help, std::string_view by_default,
                    double least = 0);
Option choice_flag(std::string_view name, std::string_view help, std::string_view by_default,
                   std::vector<std::string_view> choices);

}  // namespace hotsoak
