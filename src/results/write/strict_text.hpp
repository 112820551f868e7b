#pragma once

#include <string>
#include <string_view>

namespace hotsoak {

/// Like `printable`, and also replaces the two characters that XML forbids. A parser of XML or of
/// Prometheus's format refuses a whole file for one bad character.
std::string strict_text(std::string_view text);

}  // namespace hotsoak
