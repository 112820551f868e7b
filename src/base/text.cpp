#include "base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/encoding.hpp"

namespace hotsoak {

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (;;) {
    const std::size_t end = text.find(separator);
    pieces.emplace_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::string canonical_key(std::string_view key) {
  std::string canonical = lower_case(trim(key));
  std::ranges::replace(canonical, '-', '_');
  return canonical;
}

std::string flag_of(std::string_view key) {
  std::string flag = "--" + std::string(key);
  std::ranges::replace(flag, '_', '-');
  return flag;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  if (text.find(from) == std::string::npos) return text;
  std::string replaced;
  std::string_view rest = text;
  for (std::size_t at = 0; (at = rest.find(from)) != std::string_view::npos;
       rest.remove_prefix(at + from.size()))
    replaced.append(rest.substr(0, at)).append(to);
  replaced += rest;
  return replaced;
}

std::string with_plain_spaces(std::string text) {
  return replace_all(replace_all(std::move(text), "\u00a0", " "), "\u202f", " ");
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::string_view before = text;
    const char32_t code = take_character(text).value_or(0);
    const bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    safe += is_control ? "?" : before.substr(0, before.size() - text.size());
  }
  return safe;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace hotsoak
