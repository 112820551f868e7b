#pragma once

#include <cctype>
#include <string>

namespace hotsoak {

inline std::string upper_case(std::string text) {
  for (char& letter : text)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return text;
}

}  // namespace hotsoak
