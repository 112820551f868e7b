#pragma once

#include <span>
#include <string>

#include "cli/terminal/terminal.hpp"

/// The rule table, for people.
namespace hotsoak {

/// What each code means, how sure it is and what to do. With no code, a list of them all. Throws
/// InputError for an unknown one.
std::string explanation_of(std::span<const std::string> codes, Style style);

/// docs/codes.md.
std::string codes_page();

}  // namespace hotsoak
