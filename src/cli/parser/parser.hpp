#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.hpp"

/// The parser of every command line, for hotsoak's own commands and the drop-in ones.
namespace hotsoak {

/// What a command accepts.
struct Syntax {
  /// The command's name, for messages.
  std::string_view command;
  /// If several options have one name, the first is used.
  std::span<const Option> options;
  bool takes_operands = false;
  /// The options that also answer to a unique prefix. A command that has any also takes its flags
  /// in any letter case, and with `_` for `-`.
  std::span<const Option> abbreviable{};
};

/// One use of a flag.
struct GivenFlag {
  /// Points into the Syntax's options.
  const Option* option = nullptr;
  /// The option's name or its alias, whichever was used.
  std::string_view key;
  /// `true` for a switch that was given no value.
  std::string value;
};

struct ParsedArguments {
  std::vector<std::string> operands;
  /// In the order given, with any repeats.
  std::vector<GivenFlag> flags;
  /// The first word that the command does not take, without any `=value`.
  std::optional<std::string> unknown;
  bool wants_help = false;
};

/// Takes `--flag value` and `--flag=value`. Throws InputError if a value is missing or a prefix is
/// ambiguous.
ParsedArguments parse_command_line(const Syntax& syntax, std::span<const std::string> arguments);

}  // namespace hotsoak
