#include "results/read/cells.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <charconv>
#include <cstring>

#include "base/ascii.hpp"
#include "base/text.hpp"

namespace hotsoak::fleet {
namespace {

/// As `trim`, which is too slow for fifty million cells.
std::string_view without_blanks(std::string_view cell) {
  const auto is_space = [](char letter) { return letter == ' ' || letter == '\t'; };
  while (!cell.empty() && is_space(cell.front())) cell.remove_prefix(1);
  while (!cell.empty() && is_space(cell.back())) cell.remove_suffix(1);
  return cell;
}

/// The top bit of each of eight bytes that is `wanted`, the first byte's lowest.
std::uint64_t matches_in_eight(const char* bytes, char wanted) {
  static_assert(std::endian::native == std::endian::little);
  constexpr std::uint64_t ones = 0x0101010101010101;
  constexpr std::uint64_t low_bits = 0x7f * ones;
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  word ^= ones * static_cast<unsigned char>(wanted);
  return ~(((word & low_bits) + low_bits) | word | low_bits);
}

std::optional<double> plain_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

/// The digits, if any separators stand before groups of three, or of two as in India.
std::optional<std::string> ungrouped(std::string_view whole) {
  std::string digits;
  std::size_t run = 0;
  bool is_grouped = false;
  for (const char letter : whole) {
    if (std::string_view(".,' ").find(letter) == std::string_view::npos) {
      digits += letter;
      run += is_digit(letter) ? 1U : 0U;
      continue;
    }
    if (run == 0 || run > 3 || (is_grouped && run == 1)) return std::nullopt;
    is_grouped = true;
    run = 0;
  }
  return is_grouped && run != 3 ? std::nullopt : std::optional(digits);
}

}  // namespace

bool Cells::split(std::string_view text, char separator) {
  unquoted_.clear();
  if (text.find('"') != std::string_view::npos) return split_quoted(text, separator);
  cells_.clear();
  const char* start = text.data();
  const char* const last = start + text.size();
  const auto end_cell = [&](const char* end) {
    cells_.push_back(without_blanks({start, end}));
    start = end + 1;
  };
  const char* at = start;
  for (; last - at >= 8; at += 8) {
    for (std::uint64_t found = matches_in_eight(at, separator); found != 0; found &= found - 1)
      end_cell(at + (std::countr_zero(found) / 8));
  }
  for (; at < last; ++at) {
    if (*at == separator) end_cell(at);
  }
  cells_.push_back(without_blanks({start, last}));
  return true;
}

bool Cells::split_quoted(std::string_view text, char separator) {
  cells_.clear();
  // So that the cells which point into it stay valid.
  unquoted_.reserve(text.size());
  for (std::size_t at = 0; at <= text.size(); ++at) {
    at = std::min(text.find_first_not_of(' ', at), text.size());
    const std::size_t start = at;
    const std::size_t copied = unquoted_.size();
    while (text.substr(at).starts_with('"')) {
      const std::size_t close = text.find('"', at + 1);
      if (close == std::string_view::npos) return false;
      // After a closing quote, another stands for itself.
      const std::size_t first = at == start ? at + 1 : at;
      unquoted_ += text.substr(first, close - first);
      at = close + 1;
    }
    const std::string_view rest = text.substr(at, text.find(separator, at) - at);
    if (at > start) unquoted_ += rest;
    cells_.push_back(
        without_blanks(at > start ? std::string_view(unquoted_).substr(copied) : rest));
    at += rest.size();
  }
  return true;
}

std::size_t Cells::count_filled() const {
  return cells_.size() - static_cast<std::size_t>(std::ranges::count(cells_, std::string_view()));
}

std::string column_key(std::string_view heading) {
  std::string key;
  for (const char letter : lower_case(heading)) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0) {
      key += letter;
    } else if (!key.empty() && !key.ends_with('_')) {
      key += '_';
    }
  }
  if (key.ends_with('_')) key.pop_back();
  return key;
}

bool is_blank(std::string_view cell) {
  if (cell.empty()) return true;
  if (cell.size() > 4 || is_digit(cell.front())) return false;
  constexpr std::array<std::string_view, 6> words{"n/a", "#n/a", "na", "null", "none", "-"};
  return std::ranges::count(words, lower_case(cell)) > 0;
}

bool is_ambiguous(std::string_view number) {
  if (number.starts_with('-') || number.starts_with('+')) number.remove_prefix(1);
  if (number.size() < 5 || number.size() > 7 || number.front() == '0') return false;
  const std::size_t at = number.size() - 4;
  return (number[at] == '.' || number[at] == ',') &&
         std::ranges::count_if(number, is_digit) == std::ssize(number) - 1;
}

DecimalMark mark_shown_by(std::string_view number) {
  const std::size_t last = number.find_last_of(".,");
  if (last == std::string_view::npos || is_ambiguous(number)) return DecimalMark::unsure;
  const bool is_repeated = number.find(number[last]) != last;
  return (number[last] == '.') == is_repeated ? DecimalMark::comma : DecimalMark::point;
}

std::optional<double> number_in(std::string_view cell, DecimalMark mark) {
  const bool depends = mark != DecimalMark::point && is_ambiguous(cell);
  if (!depends) {
    if (const auto plain = plain_number(cell)) return plain;
  }
  if (!is_ambiguous(cell)) {
    mark = mark_shown_by(cell);
  } else if (mark == DecimalMark::unsure) {
    return std::nullopt;
  }
  const std::size_t point = cell.find(mark == DecimalMark::comma ? ',' : '.');
  const auto whole = ungrouped(cell.substr(0, point));
  if (!whole) return std::nullopt;
  return plain_number(point == std::string_view::npos
                          ? *whole
                          : *whole + '.' + std::string(cell.substr(point + 1)));
}

std::optional<bool> truth_in(std::string_view cell) {
  constexpr std::array<std::string_view, 10> yes{"true", "1",    "yes",  "y",         "t",
                                                 "wahr", "vrai", "vero", "verdadero", "waar"};
  constexpr std::array<std::string_view, 9> no{"false",  "0",    "no",    "n",     "f",
                                               "falsch", "faux", "falso", "onwaar"};
  const std::string word = lower_case(cell);
  if (std::ranges::count(yes, word) > 0) return true;
  return is_blank(cell) || std::ranges::count(no, word) > 0 ? std::optional(false) : std::nullopt;
}

}  // namespace hotsoak::fleet
