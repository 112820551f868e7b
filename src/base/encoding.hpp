#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// Turns the bytes of a file into UTF-8. Only a byte-order mark chooses the encoding.
namespace hotsoak {

enum class Encoding : std::uint8_t { utf8, utf16_little, utf16_big };

/// The encoding that the byte-order mark at the start of a file declares, or UTF-8 if it has none.
Encoding declared_encoding(std::string_view start);

/// Converts bytes to valid UTF-8, without a leading byte-order mark. In UTF-8 input, a byte that
/// belongs to no character stands for its Windows-1252 character, so nothing is lost.
std::string to_utf8(std::string_view bytes, Encoding encoding);

/// Whether a block of UTF-16 ends with the first half of a surrogate pair.
bool ends_within_pair(std::string_view block, Encoding encoding);

/// Removes the first UTF-8 character from `text`, which must not be empty, and returns it. If the
/// first byte starts no valid character, removes only that byte and returns nothing.
std::optional<char32_t> take_character(std::string_view& text);

bool is_ascii(std::string_view text);

}  // namespace hotsoak
