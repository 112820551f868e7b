#pragma once

#include <optional>
#include <span>

#include "plan/request.hpp"

/// Command lines as Python's argparse reads them.
namespace hotsoak::compat {

struct Tool {
  std::string_view name;
  std::string_view summary;
  /// The tool's own. A switch's alias that starts with `no_` turns it off.
  std::vector<Option> flags;
  /// Ours. They answer only to their whole names, so every prefix of the tool's own still works.
  std::vector<Option> additions;

  [[nodiscard]] std::vector<Option> all_flags() const;
};

/// Takes `--x v`, `--x=v` and unique prefixes; the last of a flag counts. Returns nothing once it
/// has answered `--help` or `--version`. Throws InputError.
std::optional<GivenOptions> read_flags(const Tool& tool, std::span<const std::string> arguments);

/// What `text` under `key`, which is the option's name or its alias, gives the option.
Given given_under(const Option& option, std::string_view key, const std::string& text,
                  const std::string& origin);

/// Rows for a table of flags. An empty `by_default` is none.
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

}  // namespace hotsoak::compat
