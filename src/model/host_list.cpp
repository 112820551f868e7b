#include "model/host_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <span>
#include <tuple>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace hotsoak {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::size_t most_digits = 18;
constexpr std::size_t longest_name = 255;

std::uint64_t number_of(std::string_view text) {
  std::uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

bool is_number(std::string_view text) {
  return !text.empty() && text.size() <= most_digits &&
         text.find_first_not_of(digits) == std::string_view::npos;
}

struct Range {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  /// Zeros pad a number to this.
  std::size_t width = 0;
};

/// Text, and the ranges in the brackets after it, if any.
struct Piece {
  std::string_view text;
  std::vector<Range> ranges{};
};

std::vector<Range> ranges_in(std::string_view text) {
  std::vector<Range> ranges;
  for (const std::string& range : split(text, ',')) {
    const std::vector<std::string> ends = split(range, '-');
    if (ends.size() > 2 || !std::ranges::all_of(ends, is_number) ||
        number_of(ends.front()) > number_of(ends.back()))
      throw InputError(fmt::format("'{}' is not a valid range; write one as 001-512", range));
    ranges.push_back({.first = number_of(ends.front()),
                      .last = number_of(ends.back()),
                      .width = ends.front().size()});
  }
  return ranges;
}

std::vector<Piece> pieces_of(std::string_view entry) {
  std::vector<Piece> pieces;
  for (std::string_view rest = entry; !rest.empty();) {
    const std::size_t open = std::min(rest.find('['), rest.size());
    const std::size_t close = std::min(rest.find(']'), rest.size());
    if (close < open || (open < rest.size() && close == rest.size()))
      throw InputError(fmt::format("the brackets of '{}' do not match", entry));
    Piece& piece = pieces.emplace_back(Piece{.text = rest.substr(0, open)});
    if (open < rest.size()) piece.ranges = ranges_in(rest.substr(open + 1, close - open - 1));
    rest.remove_prefix(std::min(close + 1, rest.size()));
  }
  return pieces;
}

/// In floating point, where it cannot wrap. Throws InputError if a name would be too long.
double count_names(std::span<const Piece> pieces) {
  double names = 1;
  std::size_t length = 0;
  for (const Piece& piece : pieces) {
    double numbers = 0;
    std::size_t widest = 0;
    for (const Range& range : piece.ranges) {
      numbers += static_cast<double>(range.last - range.first + 1);
      widest = std::max({widest, range.width, std::to_string(range.last).size()});
    }
    names *= std::max(numbers, 1.0);
    length += piece.text.size() + widest;
  }
  if (length > longest_name)
    throw InputError(fmt::format("a name has over {} characters, the limit", longest_name));
  return names;
}

void add_names(std::span<const Piece> pieces, const std::string& start,
               std::vector<std::string>& names) {
  if (pieces.empty()) {
    names.push_back(start);
    return;
  }
  const std::string stem = start + std::string(pieces.front().text);
  if (pieces.front().ranges.empty()) names.push_back(stem);
  for (const Range& range : pieces.front().ranges) {
    for (std::uint64_t number = range.first; number <= range.last; ++number)
      add_names(pieces.subspan(1), fmt::format("{}{:0{}}", stem, number, range.width), names);
  }
}

/// Only a number at the very end is folded, which every version of Slurm reads.
struct NumberedName {
  std::string_view stem;
  std::string_view number;

  explicit NumberedName(std::string_view name)
      : stem(name.substr(0, name.find_last_not_of(digits) + 1)), number(name.substr(stem.size())) {
    if (is_number(number)) return;
    stem = name;
    number = {};
  }
};

/// `001-003,007` of names with one stem, in order.
std::string ranges_of(std::span<const std::string> names) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < names.size(); first = ++last) {
    const std::string_view start = NumberedName(names[first]).number;
    const auto continues = [&](std::size_t next) {
      return NumberedName(names[next]).number ==
             fmt::format("{:0{}}", number_of(start) + next - first, start.size());
    };
    while (last + 1 < names.size() && continues(last + 1)) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ",", start);
    if (last > first) text += fmt::format("-{}", NumberedName(names[last]).number);
  }
  return text;
}

}  // namespace

std::vector<std::string> expand_host_list(std::string_view list) {
  std::vector<std::vector<Piece>> entries;
  double count = 0;
  bool in_brackets = false;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= list.size(); ++at) {
    if (at < list.size() && (list[at] == '[' || list[at] == ']')) in_brackets = list[at] == '[';
    if (at < list.size() && (in_brackets || (list[at] != ',' && !trim(list.substr(at, 1)).empty())))
      continue;
    if (at > start)
      count += count_names(entries.emplace_back(pieces_of(list.substr(start, at - start))));
    start = at + 1;
  }
  if (entries.empty()) throw InputError("it names no host; write a list as node[001-512]");
  if (count > most_listed_hosts)
    throw InputError(fmt::format("it names more than {} hosts, the limit", most_listed_hosts));
  std::vector<std::string> names;
  for (const std::vector<Piece>& pieces : entries) add_names(pieces, "", names);
  return names;
}

std::string host_list_of(std::vector<std::string> names) {
  std::ranges::sort(names, in_host_order);
  names.erase(std::ranges::unique(names).begin(), names.end());
  std::string list;
  for (auto first = names.begin(); first != names.end();) {
    const NumberedName head(*first);
    const auto end = std::find_if(first + 1, names.end(), [&](const std::string& name) {
      return head.number.empty() || NumberedName(name).stem != head.stem;
    });
    if (!list.empty()) list += ',';
    list += end - first == 1 ? *first : fmt::format("{}[{}]", head.stem, ranges_of({first, end}));
    first = end;
  }
  return list;
}

std::string brief_host_list(std::vector<std::string> names) {
  constexpr std::size_t longest = 120;
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  std::string list = host_list_of(names);
  if (list.size() <= longest) return list;
  return fmt::format("{}... ({})", list.substr(0, std::min(list.rfind(',', longest), longest)),
                     counted(names.size(), "host"));
}

std::string host_key(std::string_view name) {
  if (name.size() > 1 && name.ends_with('.')) name.remove_suffix(1);
  return lower_case(name);
}

std::string location_of(std::string_view host,
                        const std::map<std::string, std::string>& locations) {
  const std::string name = host_key(host);
  auto found = locations.find(name);
  if (found == locations.end()) found = locations.find(name.substr(0, name.find('.')));
  return found == locations.end() ? "" : found->second;
}

bool in_host_order(std::string_view one, std::string_view other) {
  const auto key_of = [](const NumberedName& name) {
    return std::tuple(name.stem, name.number.size(), name.number);
  };
  return key_of(NumberedName(one)) < key_of(NumberedName(other));
}

}  // namespace hotsoak
