#include "base/spelling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>
#include <vector>

#include "base/ascii.hpp"

namespace hotsoak {
namespace {

/// Counts letters that are added, lost or replaced, and neighbours that are swapped.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  std::vector<std::size_t> last = row;
  for (std::size_t i = 1; i <= from.size(); ++i) {
    const std::vector<std::size_t> before_last = std::exchange(last, row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t replaced = last[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
      row[j] = std::min({replaced, last[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        row[j] = std::min(row[j], before_last[j - 2] + 1);
    }
  }
  return row.back();
}

std::string_view without_dashes(std::string_view flag) {
  return flag.substr(std::min(flag.find_first_not_of('-'), flag.size()));
}

std::string digits_in(std::string_view word) {
  std::string digits;
  std::ranges::copy_if(word, std::back_inserter(digits), is_digit);
  return digits;
}

/// A number of another size names another thing: `fp4` is not a slip for `fp64` or `fp8`.
bool have_similar_numbers(std::string_view one, std::string_view other) {
  const std::string first = digits_in(one);
  const std::string second = digits_in(other);
  return first.size() == second.size() && first.starts_with(second.substr(0, 1));
}

/// How many edits lead from `typed` to `known`. Nothing if they are too many for a slip.
std::optional<std::size_t> slips_between(std::string_view typed, std::string_view known) {
  const std::size_t most = (typed.size() + 1) / 4;
  // A key without its unit, such as `limit` for `limit_c`.
  if (known.starts_with(typed) && known.rfind('_') == typed.size()) return most + 1;
  if (typed.size() > known.size() + most || !have_similar_numbers(typed, known))
    return std::nullopt;
  const std::size_t edits = edit_distance(typed, known);
  return edits <= most ? std::optional(edits) : std::nullopt;
}

}  // namespace

std::optional<std::string> suggest_close(std::string_view word,
                                         std::span<const std::string> known) {
  std::optional<std::string> hint;
  std::size_t fewest = 0;
  for (const std::string& other : known) {
    const auto slips = slips_between(without_dashes(word), without_dashes(other));
    if (!slips || (hint && *slips >= fewest)) continue;
    hint = fmt::format("did you mean '{}'?", other);
    fewest = *slips;
  }
  return hint;
}

std::string suggest(std::string_view word, std::span<const std::string> known) {
  return suggest_close(word, known)
      .value_or(fmt::format("choose from: {}", fmt::join(known, ", ")));
}

}  // namespace hotsoak
