#include "results/write/strict_text.hpp"

#include <array>
#include <bit>

#include "base/text.hpp"

namespace hotsoak {
namespace {

/// In bytes, of the character that the text starts with; 0 if it starts with none.
std::size_t character_length(std::string_view text) {
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]); };
  const auto length = static_cast<std::size_t>(std::countl_one(byte(0)));
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  char32_t code = byte(0) & (0x7fU >> length);
  for (std::size_t at = 1; at < length; ++at) {
    if (std::countl_one(byte(at)) != 1) return 0;
    code = (code << 6U) | (byte(at) & 0x3fU);
  }
  constexpr std::array<char32_t, 3> least{0x80, 0x800, 0x10000};
  const bool is_reserved = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
  return code < least.at(length - 2) || code > 0x10ffff || is_reserved ? 0 : length;
}

}  // namespace

std::string strict_text(std::string_view text) {
  std::string strict = printable(text);
  for (std::size_t at = 0; at < strict.size();) {
    const std::size_t length = character_length(std::string_view(strict).substr(at));
    if (length == 0) strict[at] = '?';
    at += length;
  }
  return strict;
}

}  // namespace hotsoak
