#pragma once

#include <string>
#include <string_view>

namespace hotsoak {

/// With `?` for each control character and each byte that is not part of a UTF-8 character which
/// XML allows. One such byte has a parser refuse a whole file.
std::string strict_text(std::string_view text);

}  // namespace hotsoak
