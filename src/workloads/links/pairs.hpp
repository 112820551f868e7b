#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "model/plan.hpp"

/// Which ranks `--pairs` puts together, and when.
namespace hotsoak::links {

/// The near rank does the moving. It is the lower, so rank 0 is never the far one.
struct RankPair {
  std::size_t near = 0;
  std::size_t far = 0;
  auto operator<=>(const RankPair&) const = default;
};

/// `pattern` is `all` or `ring`.
std::size_t count_pairs(std::string_view pattern, std::size_t ranks);
std::size_t count_rounds(std::string_view pattern, std::size_t ranks);
/// Ascending. No rank is in two of them.
std::vector<RankPair> pairs_of_round(std::string_view pattern, std::size_t ranks,
                                     std::size_t round);

/// One pair's case. Its Case's parameters carry this, and its Record's do not, so that all pairs'
/// Records are of like cases.
struct Turn {
  RankPair pair;
  std::size_t round = 0;
  /// Each end takes its device at this place, of the `devices` that rank 0 has.
  std::size_t place = 0;
  std::size_t devices = 1;

  void put_in(Fields& params) const;
  static void erase_from(Fields& params);
  static std::optional<Turn> of(const Case& planned);
};

}  // namespace hotsoak::links
