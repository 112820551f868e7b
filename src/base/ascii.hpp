#pragma once

/// Tests of ASCII characters that ignore the locale.
namespace hotsoak {

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

}  // namespace hotsoak
