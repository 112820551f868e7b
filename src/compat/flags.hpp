#pragma once

#include <optional>
#include <span>

#include "plan/request.hpp"

/// The flags of the drop-in commands, which behave as in Python's argparse.
namespace hotsoak::compat {

struct Tool {
  std::string_view name;
  std::string_view summary;
  /// The original tool's flags. A switch's alias that starts with `no_` turns it off.
  std::vector<Option> flags;
  /// hotsoak's extra flags. They cannot be abbreviated, so they make no prefix ambiguous.
  std::vector<Option> additions;

  [[nodiscard]] std::vector<Option> all_flags() const;
};

/// Takes `--x v`, `--x=v` and unique prefixes; the last of a flag counts. Returns nothing once it
/// has answered `--help` or `--version`. Throws InputError.
std::optional<GivenOptions> read_flags(const Tool& tool, std::span<const std::string> arguments);

/// Checks `text` as the option's value. `key` is the name or alias that it was given under, and a
/// `no_` alias negates it.
Given given_under(const Option& option, std::string_view key, const std::string& text,
                  const std::string& origin);

}  // namespace hotsoak::compat
