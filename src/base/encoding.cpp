#include "base/encoding.hpp"

#include <algorithm>
#include <boost/nowide/utf/convert.hpp>
#include <cstring>
#include <iterator>

namespace hotsoak {
namespace {

namespace utf = boost::nowide::utf;

char16_t utf16_unit_at(std::string_view bytes, std::size_t at, Encoding encoding) {
  const unsigned first = static_cast<unsigned char>(bytes[at]);
  const unsigned second = static_cast<unsigned char>(bytes[at + 1]);
  return static_cast<char16_t>(encoding == Encoding::utf16_big ? (first << 8U) | second
                                                               : (second << 8U) | first);
}

std::string from_utf16(std::string_view bytes, Encoding encoding) {
  std::u16string units;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2)
    units += utf16_unit_at(bytes, at, encoding);
  return utf::convert_string<char>(units);
}

/// Windows-1252 has Unicode's numbers, except from 0x80 to 0x9f.
char32_t windows_character(unsigned char byte) {
  constexpr std::u32string_view exceptions =
      U"€\ufffd‚ƒ„…†‡ˆ‰Š‹Œ\ufffdŽ\ufffd\ufffd‘’“”•–—˜™š›œ\ufffdžŸ";
  return byte < 0xa0 ? exceptions.at(byte - 0x80U) : byte;
}

/// Boost's own conversion would drop the byte after a stray one, which may be a separator.
std::string from_utf8(std::string_view bytes) {
  std::string text;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const auto byte = static_cast<unsigned char>(bytes[at]);
    if (byte < 0x80) continue;
    if (std::string_view rest = bytes.substr(at); take_character(rest)) {
      at = bytes.size() - rest.size() - 1;
      continue;
    }
    text += bytes.substr(copied, at - copied);
    utf::utf_traits<char>::encode(windows_character(byte), std::back_inserter(text));
    copied = at + 1;
  }
  text += bytes.substr(copied);
  return text;
}

}  // namespace

Encoding declared_encoding(std::string_view start) {
  if (start.starts_with("\xff\xfe")) return Encoding::utf16_little;
  return start.starts_with("\xfe\xff") ? Encoding::utf16_big : Encoding::utf8;
}

std::string to_utf8(std::string_view bytes, Encoding encoding) {
  std::string text = encoding == Encoding::utf8 ? from_utf8(bytes) : from_utf16(bytes, encoding);
  constexpr std::string_view mark = "\ufeff";
  if (text.starts_with(mark)) text.erase(0, mark.size());
  return text;
}

bool ends_within_pair(std::string_view block, Encoding encoding) {
  return block.size() >= 2 && utf::utf_traits<char16_t>::is_first_surrogate(
                                  utf16_unit_at(block, block.size() - 2, encoding));
}

std::optional<char32_t> take_character(std::string_view& text) {
  std::string_view::const_iterator next = text.begin();
  const utf::code_point code = utf::utf_traits<char>::decode(next, text.end());
  const bool is_valid = utf::is_valid_codepoint(code);
  text.remove_prefix(is_valid ? static_cast<std::size_t>(next - text.begin()) : 1);
  return is_valid ? std::optional<char32_t>(code) : std::nullopt;
}

bool is_ascii(std::string_view text) {
  // Eight bytes at a time, since every line of every result passes through here.
  std::uint64_t bits = 0;
  for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    bits |= word;
  }
  for (const char letter : text) bits |= static_cast<unsigned char>(letter);
  return (bits & 0x8080808080808080U) == 0;
}

}  // namespace hotsoak
