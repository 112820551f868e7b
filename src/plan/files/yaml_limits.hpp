#pragma once

#include <string>

namespace hotsoak {

/// How deeply lists and mappings may be nested, in YAML or JSON.
inline constexpr std::size_t deepest_nesting = 64;

/// Parses the text without building anything, and throws InputError, at `name` and a line, if it is
/// nested too deeply or its aliases make it too large. Lets the parser's own exceptions through.
void require_yaml_within_limits(const std::string& text, const std::string& name);

}  // namespace hotsoak
