#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/fields.hpp"

namespace hotsoak {

enum class OptionKind : std::uint8_t { flag, count, real, bytes, duration, choice, dtype, text };

/// Default sizes come in this many rungs, from the smallest device to the largest.
inline constexpr std::size_t ladder_rungs = 5;

/// One row of an option table, which drives flags, suite keys, validation, help and the manual.
struct Option {
  std::string_view name;
  OptionKind kind = OptionKind::count;
  std::string_view help{};
  /// None, one, or one for each rung of the ladder. A comma list is a sweep.
  std::vector<std::string_view> defaults{};
  double least = 1;
  /// Vendor libraries take dimensions as 32-bit integers.
  double most = 2147483647;
  /// For a count, words that it takes besides numbers, which the workload resolves.
  std::vector<std::string_view> choices{};
  std::string_view alias{};
};

/// The limit of counts that only memory bounds.
inline constexpr double unbounded = 0x1p52;

/// The row whose name or alias is `key`, or null.
const Option* find_option(std::span<const Option> table, std::string_view key);
std::vector<std::string> names_in(std::span<const Option> table);

/// Throws InputError if the text is not of the option's kind or is out of its range.
Value parse_value(const Option& option, std::string_view text);

/// A value as a person would type it for this option.
std::string format_value(const Option& option, const Value& value);

/// The default on a rung of the ladder; empty if there is none.
std::string_view default_of(const Option& option, std::size_t rung);

/// `N`, `SIZE`, `a|b`: what follows the flag in help.
std::string placeholder_of(const Option& option);

}  // namespace hotsoak
