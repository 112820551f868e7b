#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

/// Suggestions for a word that was typed wrongly.
namespace hotsoak {

/// "did you mean ...?" with the known word that `word` is probably a slip for, if there is one.
std::optional<std::string> suggest_close(std::string_view word, std::span<const std::string> known);

/// The same, or else a list of all the known words.
std::string suggest(std::string_view word, std::span<const std::string> known);

}  // namespace hotsoak
